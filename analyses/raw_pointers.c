#include "analyses/raw_pointers.h"

static bool is_typeless(const Value *value) {
  const Type *element = value->type->kind == TYPE_POINTER ? value->type->element : NULL;
  return element && (element->kind == TYPE_VOID || element->kind == TYPE_INTEGER);
}

// Whether `instruction` forgets that what it points to has floats, or never knew.
static bool forgets_floats(const Aliases *aliases, const Instruction *instruction) {
  if (instruction->opcode == OP_CONVERT) {
    const Type *from = OPERAND(instruction, 0)->type;
    return from->kind == TYPE_POINTER && type_leads_to_floats(from->element);
  }
  const Object *block =
      instruction->opcode == OP_MALLOC ? map_get(&aliases->by_source, instruction) : NULL;
  return block && block->type && !block->is_punned && type_leads_to_floats(block->type);
}

static bool gives_raw(const Map *raw, const Marks *homes, const Instruction *instruction) {
  const Aliases *aliases = homes->order->aliases;
  if (instruction->opcode == OP_LOAD) {
    Place place = aliases_place(aliases, instruction);
    return marks_before(homes, instruction, &place) != NULL;
  }
  return (is_pointer_arithmetic(instruction) && instruction->opcode != OP_FIELD &&
          map_has(raw, OPERAND(instruction, 0))) ||
         forgets_floats(aliases, instruction);
}

Map raw_pointers_find(Arena *arena, const Order *order) {
  const Aliases *aliases = order->aliases;
  Map raw = {.arena = arena};
  Marks homes = marks_create(order, arena);
  HandoverList handovers = {0};
  for (bool changed = true; changed;) {
    changed = false;
    EACH (index, aliases->functions) {
      EACH_NESTED (instruction, aliases->functions.items[index]->body) {
        Value *result = instruction->results.count ? RESULT(instruction) : NULL;
        if (result && is_typeless(result) && !map_has(&raw, result) &&
            gives_raw(&raw, &homes, instruction)) {
          changed |= map_add(&raw, result);
        } else if (instruction->opcode == OP_STORE && map_has(&raw, OPERAND(instruction, 1))) {
          Place place = aliases_place(aliases, instruction);
          changed |= marks_add(&homes, instruction, &place);
        }
        handovers_of(arena, instruction, &handovers);
        EACH (at, handovers) {
          changed |=
              map_has(&raw, handovers.items[at].from) && map_add(&raw, handovers.items[at].to);
        }
      }
    }
  }
  return raw;
}
