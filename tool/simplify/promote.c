// Turns local variables from memory into SSA values, which need no twin and no alias analysis.
//
//   double v[2]; v[0] = a; v[1] = b;   =>   y = a * b;
//   y = v[0] * v[1];
//
// A local is split into slots, one for each scalar that is accessed. It stays in memory unless
// every access has a fixed place in it.
#include <string.h>

#include "ir/builder.h"
#include "ir/describe.h"
#include "tool/simplify/fixed_address.h"
#include "tool/simplify/simplify.h"

enum { MOST_SLOTS = 64 };

typedef struct {
  struct Local *local;
  int64_t offset;
  const Type *type;
  const char *name;
  Value *current;
} Slot;
typedef LIST(Slot *) SlotList;

typedef struct Local {
  Instruction *site;
  SlotList slots;
  InstructionList fills;
  bool is_stuck;  // It must stay in memory.
  bool is_punned; // Some slot changes type.
  bool is_stored_in_nested_region;
  bool is_in_scope;
} Local;

typedef struct {
  Slot *slot;
  Value *value;
} Binding;
typedef LIST(Binding) BindingList;

typedef struct {
  Module *module;
  Arena arena;
  Map locals; // By their address, and every pointer made from it.
  Map slots;  // By load or store.
  LIST(Local *) all;
  BindingList trail; // Overwritten values, so that a branch can be undone.
} Promoter;

static const char *slot_name(Arena *arena, const char *name, const Type *type, int64_t offset) {
  if (type->kind == TYPE_ARRAY && type->element->size) {
    int64_t size = (int64_t)type->element->size;
    return slot_name(arena, element_name(arena, name, offset / size), type->element, offset % size);
  }
  if (type->kind == TYPE_COMPLEX) {
    return arena_format(arena, "%s_%s", name, offset ? "imaginary" : "real");
  }
  EACH (index, type->fields) {
    const Field *field = type->fields.items[index];
    int64_t inner = offset - (int64_t)field->offset;
    if (inner >= 0 && inner < (int64_t)field->type->size) {
      const char *longer =
          field->is_anonymous ? name : arena_format(arena, "%s_%s", name, field->name);
      return slot_name(arena, longer, field->type, inner);
    }
  }
  return name;
}

static Slot *slot_at(Promoter *promoter, Local *local, int64_t offset, const Type *type) {
  int64_t size = (int64_t)type->size;
  EACH (index, local->slots) {
    Slot *slot = local->slots.items[index];
    if (slot->offset == offset && slot->type->size == type->size) {
      local->is_punned |=
          slot->type != type && (type->kind != TYPE_POINTER || slot->type->kind != TYPE_POINTER);
      return slot;
    }
    local->is_stuck |=
        slot->offset < offset + size && offset < slot->offset + (int64_t)slot->type->size;
  }
  if (local->is_stuck || local->slots.count == MOST_SLOTS) {
    local->is_stuck = true;
    return NULL;
  }
  const Value *address = RESULT(local->site);
  const Type *whole = address->type->element;
  if (!value_is_number(OPERAND(local->site, 0), 1)) {
    whole = type_array(&promoter->module->types, whole, 0);
  }
  Slot *slot = NEW(&promoter->arena, Slot);
  *slot = (Slot){local, offset, type, NULL, NULL};
  if (address->name && offset >= 0) {
    slot->name = slot_name(promoter->module->arena, address->name, whole, offset);
  }
  APPEND(&promoter->arena, local->slots, slot);
  return slot;
}

static void note_use(Promoter *promoter, Instruction *user, size_t operand, Local *local) {
  Opcode opcode = user->opcode;
  if (operand == 0 && is_pointer_arithmetic(user)) {
    map_put(&promoter->locals, RESULT(user), local);
    return;
  }
  FixedAddress address = fixed_address(OPERAND(user, 0));
  bool is_fixed = operand == 0 && address.base == RESULT(local->site) && !user->is_pinned;
  if (is_fixed && (opcode == OP_LOAD || opcode == OP_STORE || opcode == OP_ACCUMULATE)) {
    const Type *type = (opcode == OP_LOAD ? RESULT(user) : OPERAND(user, 1))->type;
    local->is_stuck |= type != OPERAND(user, 0)->type->element || (!type->size && address.offset);
    map_put(&promoter->slots, user, slot_at(promoter, local, address.offset, type));
  } else if (is_fixed && opcode == OP_FILL && value_is_number(OPERAND(user, 1), 0) &&
             OPERAND(user, 2)->kind == VALUE_INTEGER) {
    APPEND(&promoter->arena, local->fills, user);
  } else {
    local->is_stuck = true;
  }
  local->is_stored_in_nested_region |= opcode != OP_LOAD && user->parent != local->site->parent;
}

static void survey(Promoter *promoter, Region *region) {
  EACH_INSTRUCTION (instruction, region) {
    EACH (index, instruction->operands) {
      Local *local = map_get(&promoter->locals, OPERAND(instruction, index));
      if (local) {
        note_use(promoter, instruction, index, local);
      }
    }
    if (instruction->opcode == OP_LOCAL && value_is_constant(OPERAND(instruction, 0))) {
      Local *local = NEW(&promoter->arena, Local);
      local->site = instruction;
      map_put(&promoter->locals, RESULT(instruction), local);
      APPEND(&promoter->arena, promoter->all, local);
    }
    EACH_REGION (nested, instruction) {
      survey(promoter, nested);
    }
  }
  EACH (index, region->yields) {
    Local *local = map_get(&promoter->locals, region->yields.items[index]);
    if (local) {
      local->is_stuck = true;
    }
  }
}

// How many of the slot's bytes the fill clears.
static int64_t bytes_filled(const Instruction *fill, const Slot *slot) {
  int64_t low = fixed_address(OPERAND(fill, 0)).offset;
  int64_t high = low + OPERAND(fill, 2)->integer;
  int64_t end = slot->offset + (int64_t)slot->type->size;
  int64_t bytes = (high < end ? high : end) - (low > slot->offset ? low : slot->offset);
  return bytes > 0 ? bytes : 0;
}

static bool can_promote(const Local *local) {
  EACH (fill, local->fills) {
    EACH (index, local->slots) {
      int64_t bytes = bytes_filled(local->fills.items[fill], local->slots.items[index]);
      if (bytes && bytes != (int64_t)local->slots.items[index]->type->size) {
        return false;
      }
    }
  }
  // Branches would have to merge values of different types.
  return !local->is_stuck && !(local->is_punned && local->is_stored_in_nested_region);
}

static Local *promoted_local(const Promoter *promoter, const Value *pointer) {
  Local *local = map_get(&promoter->locals, pointer);
  return local && !local->is_stuck ? local : NULL;
}

static void bind(Promoter *promoter, Slot *slot, Value *value) {
  APPEND(&promoter->arena, promoter->trail, ((Binding){slot, slot->current}));
  // What an inlined function returns is better known by the variable that takes it.
  if (slot->name && value->definition && value->name && !strcmp(value->name, "result")) {
    value->name = NULL;
  }
  slot->current = named(value, slot->name);
}

static Value *as_type(Builder *builder, Value *value, const Type *type) {
  if (value->kind == VALUE_INTEGER && !value->integer) {
    return build_number(builder, type, 0);
  }
  bool is_cast =
      value->type == type || (value->type->kind != TYPE_FLOAT && type->kind != TYPE_FLOAT);
  return build_pure(builder, is_cast ? OP_CONVERT : OP_BITS, type, value, NULL, NULL);
}

static void rewrite_region(Promoter *promoter, Region *region);

// Rewrites a branch, puts the slots back, and returns what it left in those that outlive it.
static BindingList rewrite_branch(Promoter *promoter, Region *region, Map *finals) {
  size_t mark = promoter->trail.count;
  rewrite_region(promoter, region);
  BindingList left = {0};
  for (size_t index = mark; index < promoter->trail.count; index++) {
    Slot *slot = promoter->trail.items[index].slot;
    if (slot->local->is_in_scope && !map_has(finals, slot)) {
      map_put(finals, slot, slot->current);
      APPEND(&promoter->arena, left, ((Binding){slot, slot->current}));
    }
  }
  while (promoter->trail.count > mark) {
    Binding old = promoter->trail.items[--promoter->trail.count];
    old.slot->current = old.value;
  }
  return left;
}

static void rewrite_if(Promoter *promoter, Instruction *branch) {
  Map finals[2] = {{.arena = &promoter->arena}, {.arena = &promoter->arena}};
  BindingList left[2];
  for (size_t side = 0; side < 2; side++) {
    left[side] = rewrite_branch(promoter, branch->regions[side], &finals[side]);
  }
  for (size_t side = 0; side < 2; side++) {
    EACH (index, left[side]) {
      Slot *slot = left[side].items[index].slot;
      Value *if_true = map_get(&finals[0], slot);
      Value *if_false = map_get(&finals[1], slot);
      if (side == 0 || !if_true) {
        bind(promoter, slot,
             if_add_result(promoter->module, branch, if_true ? if_true : slot->current,
                           if_false ? if_false : slot->current));
      }
    }
  }
}

static void rewrite_loop(Promoter *promoter, Instruction *loop) {
  Map seen = {.arena = &promoter->arena};
  SlotList carried = {0};
  EACH_NESTED (instruction, loop->regions[0]) {
    Local *local = has_trait(instruction, TRAIT_WRITES)
                       ? promoted_local(promoter, OPERAND(instruction, 0))
                       : NULL;
    for (size_t index = 0; local && local->is_in_scope && index < local->slots.count; index++) {
      Slot *slot = local->slots.items[index];
      if ((instruction->opcode == OP_FILL || map_get(&promoter->slots, instruction) == slot) &&
          map_add(&seen, slot)) {
        APPEND(&promoter->arena, carried, slot);
      }
    }
  }
  size_t first = loop->results.count;
  EACH (index, carried) {
    Slot *slot = carried.items[index];
    loop_add_carried(promoter->module, loop, slot->current, slot->name);
    bind(promoter, slot, loop_argument(loop, first + index));
  }
  rewrite_region(promoter, loop->regions[0]);
  EACH (index, carried) {
    *loop_next(loop, first + index) = carried.items[index]->current;
    bind(promoter, carried.items[index], loop->results.items[first + index]);
  }
}

static void rewrite_access(Promoter *promoter, Instruction *instruction, Local *local) {
  Builder builder = builder_before(promoter->module, instruction);
  Slot *slot = map_get(&promoter->slots, instruction);
  if (instruction->opcode == OP_LOAD) {
    value_replace(RESULT(instruction), as_type(&builder, slot->current, RESULT(instruction)->type));
  } else if (slot) {
    Value *value = OPERAND(instruction, 1);
    if (instruction->opcode == OP_ACCUMULATE) {
      value = build_binary(&builder, OP_ADD, as_type(&builder, slot->current, value->type), value);
    }
    bind(promoter, slot, local->is_punned ? value : as_type(&builder, value, slot->type));
  } else if (instruction->opcode == OP_LOCAL || instruction->opcode == OP_FILL) {
    local->is_in_scope = true;
    EACH (index, local->slots) {
      slot = local->slots.items[index];
      if (instruction->opcode == OP_LOCAL || bytes_filled(instruction, slot)) {
        bind(promoter, slot, build_number(&builder, slot->type, 0));
      }
    }
  }
  instruction_remove(instruction);
}

static void rewrite_region(Promoter *promoter, Region *region) {
  LIST(Local *) declared = {0};
  EACH_INSTRUCTION_SAFELY (instruction, region) {
    instruction_resolve(instruction);
    bool declares = instruction->opcode == OP_LOCAL;
    Local *local =
        instruction->operands.count
            ? promoted_local(promoter, declares ? RESULT(instruction) : OPERAND(instruction, 0))
            : NULL;
    if (local) {
      rewrite_access(promoter, instruction, local);
      if (declares) {
        APPEND(&promoter->arena, declared, local);
      }
    } else if (instruction->opcode == OP_IF) {
      rewrite_if(promoter, instruction);
    } else if (instruction_is_loop(instruction)) {
      rewrite_loop(promoter, instruction);
    }
  }
  region_resolve_yields(region);
  EACH (index, declared) {
    declared.items[index]->is_in_scope = false;
  }
}

bool promote_locals(Module *module, Function *function) {
  Promoter promoter = {.module = module};
  promoter.locals.arena = promoter.slots.arena = &promoter.arena;
  survey(&promoter, function->body);
  bool changed = false;
  EACH (index, promoter.all) {
    Local *local = promoter.all.items[index];
    local->is_stuck = !can_promote(local);
    changed |= !local->is_stuck;
  }
  if (changed) {
    rewrite_region(&promoter, function->body);
  }
  arena_release(&promoter.arena);
  return changed;
}
