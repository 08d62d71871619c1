// Moves an array of run-time size into the one branch that uses it. After `if (!block) return`,
// that is the rest of the function, which can then be reversed as it runs.
//
//   double block[n]; if (ok) { ... }   =>   if (ok) { double block[n]; ... }
#include "analyses/uses.h"
#include "tool/simplify/simplify.h"

// The side of a branch beside `local` that holds all its uses; or null.
static Region *only_side(const Uses *uses, const Instruction *local) {
  UseList list = uses_of(uses, RESULT(local));
  Region *side = NULL;
  EACH (index, list) {
    Region *region =
        list.items[index].user ? list.items[index].user->parent : list.items[index].region;
    while (region != local->parent && region_parent(region) != local->parent) {
      region = region_parent(region);
    }
    if (region == local->parent || region->owner->opcode != OP_IF || (side && side != region)) {
      return NULL;
    }
    side = region;
  }
  for (size_t index = 0; side && index < side->yields.count; index++) {
    side = side->yields.items[index]->type->kind == TYPE_POINTER ? NULL : side;
  }
  return side;
}

bool sink_locals(const Context *context, const Aliases *aliases) {
  (void)context;
  Uses uses = {{.arena = aliases->arena}};
  EACH (index, aliases->functions) {
    uses_collect(&uses, aliases->functions.items[index]->body);
  }
  bool changed = false;
  EACH (index, aliases->objects) {
    const Object *object = aliases->objects.items[index];
    Instruction *local = object->kind == OBJECT_ALLOCATION ? object->site : NULL;
    if (!local || local->opcode != OP_LOCAL || object->is_captured ||
        value_is_constant(OPERAND(local, 0))) {
      continue;
    }
    for (Region *side; (side = only_side(&uses, local)); changed = true) {
      instruction_remove(local);
      instruction_insert(local, side, side->first);
    }
  }
  return changed;
}
