#include "analyses/tbr.h"

enum { DEAREST_RECOMPUTATION = 10, TOO_DEAR = 1000, LONGEST_SCAN = 400 };

static size_t loop_depth(const Region *region) {
  size_t depth = 0;
  for (; region->owner; region = region_parent(region)) {
    depth += instruction_is_loop(region->owner);
  }
  return depth;
}

bool outlives_forward_sweep(const Recording *recording, const Object *object) {
  const Instruction *site = object->site;
  return !site || site->opcode != OP_LOCAL || !object->is_captured ||
         site->parent == recording->aliases->functions.items[0]->body;
}

const Instruction *overwriter_of(const Recording *recording, const Instruction *load) {
  Place place = aliases_place(recording->aliases, load);
  EACH (index, place.objects) {
    if (!outlives_forward_sweep(recording, place.objects.items[index])) {
      return place.objects.items[index]->site;
    }
  }
  return load->is_pinned || !place.objects.count ? load
                                                 : marks_after(&recording->writes, load, &place);
}

static bool all_restored(const Recording *recording, ObjectList objects) {
  EACH (index, objects) {
    if (!map_has(&recording->restored, objects.items[index])) {
      return false;
    }
  }
  return objects.count > 0;
}

// Two copies of one floating expression may round differently, so nothing that jumps with its
// value is computed twice.
static bool jumps_with_floats(const Instruction *instruction) {
  if (!instruction->operands.count || OPERAND(instruction, 0)->type->kind != TYPE_FLOAT) {
    return false;
  }
  Opcode opcode = instruction->opcode;
  return RESULT(instruction)->type->kind != TYPE_FLOAT || opcode == OP_COPYSIGN ||
         (opcode >= OP_FMOD && opcode <= OP_LOGB);
}

static size_t recomputation_cost(Recording *recording, const Value *value);

static size_t operand_cost(Recording *recording, const Value *operand, const Instruction *user) {
  const Region *region = value_region(operand);
  if (!region || map_has(&recording->needed, operand)) {
    return 0;
  }
  // What is defined further out is recovered less often.
  for (const Region *inner = user->parent; inner != region; inner = region_parent(inner)) {
    if (instruction_is_loop(inner->owner)) {
      return 0;
    }
  }
  if (!operand->definition) {
    bool is_index =
        region->owner && region->owner->opcode == OP_FOR && loop_index(region->owner) == operand;
    return is_index || !region->owner ? 0 : TOO_DEAR;
  }
  return recomputation_cost(recording, operand);
}

static size_t recomputation_cost(Recording *recording, const Value *value) {
  const Instruction *definition = value->definition;
  size_t known = map_number(&recording->costs, value);
  if (known) {
    return known - 1;
  }
  size_t cost = TOO_DEAR;
  if (definition->opcode == OP_LOAD) {
    bool is_available =
        !overwriter_of(recording, definition) ||
        all_restored(recording, aliases_targets(recording->aliases, OPERAND(definition, 0)));
    cost = is_available && !definition->is_pinned ? 1 : TOO_DEAR;
  } else if (has_trait(definition, TRAIT_PURE) && !definition->is_pinned &&
             !jumps_with_floats(definition)) {
    cost = value->type->kind == TYPE_FLOAT ? (size_t)opcode_table[definition->opcode].cost : 0;
    EACH (index, definition->operands) {
      cost += operand_cost(recording, OPERAND(definition, index), definition);
    }
  }
  cost = cost > DEAREST_RECOMPUTATION ? TOO_DEAR : cost;
  map_put_number(&recording->costs, value, cost + 1);
  return cost;
}

Recovery recovery_of(Recording *recording, const Value *value) {
  const Instruction *definition = value->definition;
  if (is_pointer_arithmetic(definition)) {
    return RECOVERY_RECOMPUTE;
  }
  if (!definition || recomputation_cost(recording, value) == TOO_DEAR) {
    return RECOVERY_SAVE;
  }
  if (definition->opcode != OP_LOAD) {
    return RECOVERY_RECOMPUTE;
  }
  return overwriter_of(recording, definition) ? RECOVERY_RESTORE : RECOVERY_RELOAD;
}

const Instruction *load_lost_to_call(Recording *recording, const Value *value) {
  const Instruction *definition = value->definition;
  if (defined_by(value, OP_LOAD)) {
    const Instruction *overwriter = overwriter_of(recording, definition);
    Place place = aliases_place(recording->aliases, definition);
    bool is_lost = overwriter && instruction_is_opaque(overwriter) &&
                   !marks_after(&recording->stores, definition, &place);
    return is_lost ? definition : NULL;
  }
  if (!definition || !has_trait(definition, TRAIT_PURE) || jumps_with_floats(definition) ||
      opcode_table[definition->opcode].cost > DEAREST_RECOMPUTATION) {
    return NULL;
  }
  const Value *missing = NULL;
  EACH (index, definition->operands) {
    const Value *operand = OPERAND(definition, index);
    if (operand != missing && operand_cost(recording, operand, definition) == TOO_DEAR) {
      if (missing) {
        return NULL;
      }
      missing = operand;
    }
  }
  return missing ? load_lost_to_call(recording, missing) : NULL;
}

bool store_is_undone(const Recording *recording, const Instruction *store) {
  if (!recording->restored.count || (store->opcode != OP_STORE && store->opcode != OP_ACCUMULATE)) {
    return false;
  }
  Place place = aliases_place(recording->aliases, store);
  return all_restored(recording, place.objects) && marks_before(&recording->rereads, store, &place);
}

bool is_intact_through(const Recording *recording, const Instruction *load,
                       const Instruction *last) {
  Place place = aliases_place(recording->aliases, load);
  size_t steps = 0;
  for (const Instruction *later = load; later && later != last->next;
       later = walk_next(later, load->parent)) {
    if (++steps > LONGEST_SCAN || call_is_entered(later)) {
      return false;
    }
    AccessList accesses = aliases_accesses(recording->aliases, later);
    EACH (index, accesses) {
      if (accesses.items[index].writes && places_overlap(&accesses.items[index].place, &place)) {
        return false;
      }
    }
  }
  return true;
}

static bool is_kept(Recording *recording, const Value *value) {
  if (!map_has(&recording->needed, value)) {
    return false;
  }
  const Instruction *load = defined_by(value, OP_LOAD);
  const Instruction *site = load ? defined_by(pointer_root(OPERAND(load, 0)), OP_LOCAL) : NULL;
  return recovery_of(recording, value) == RECOVERY_SAVE || (site && loop_depth(site->parent));
}

bool region_saves_values(Recording *recording, const Region *region, bool is_in_loop) {
  EACH (index, region->arguments) {
    if (is_in_loop && is_kept(recording, region->arguments.items[index])) {
      return true;
    }
  }
  EACH_INSTRUCTION (instruction, region) {
    EACH (index, instruction->results) {
      if (is_in_loop && is_kept(recording, instruction->results.items[index])) {
        return true;
      }
    }
    EACH_REGION (nested, instruction) {
      if (region_saves_values(recording, nested, is_in_loop || instruction_is_loop(instruction))) {
        return true;
      }
    }
  }
  return false;
}

static void raise_depth(Map *depths, ObjectList objects, size_t depth) {
  EACH (index, objects) {
    if (map_number(depths, objects.items[index]) < depth) {
      map_put_number(depths, objects.items[index], depth);
    }
  }
}

// Any load may be wanted again, for a partial or to recompute one.
static void find_rereads(Recording *recording, Map *depths) {
  EACH (index, recording->aliases->functions) {
    EACH_NESTED (load, recording->aliases->functions.items[index]->body) {
      if (load->opcode == OP_LOAD && overwriter_of(recording, load)) {
        Place place = aliases_place(recording->aliases, load);
        marks_add(&recording->rereads, load, &place);
        if (map_has(&recording->needed, RESULT(load))) {
          raise_depth(depths, place.objects, loop_depth(load->parent));
        }
      }
    }
  }
}

// Drops the objects that some write could not, or should not, be undone for.
static bool drop_unrestorable(Recording *recording, const Map *load_depths,
                              const Function *function, bool is_root) {
  bool changed = false;
  EACH_NESTED (instruction, function->body) {
    AccessList accesses = aliases_accesses(recording->aliases, instruction);
    EACH (index, accesses) {
      const Access *access = &accesses.items[index];
      if (!access->writes || !marks_before(&recording->rereads, instruction, &access->place)) {
        continue;
      }
      bool can_undo = is_root &&
                      (instruction->opcode == OP_STORE || instruction->opcode == OP_ACCUMULATE) &&
                      all_restored(recording, access->place.objects);
      EACH (position, access->place.objects) {
        const Object *object = access->place.objects.items[position];
        if (map_has(&recording->restored, object) &&
            (!can_undo || loop_depth(instruction->parent) >= map_number(load_depths, object))) {
          map_put(&recording->restored, object, NULL);
          changed = true;
        }
      }
    }
  }
  return changed;
}

static void choose_restored(Recording *recording, const Activity *activity) {
  const Aliases *aliases = recording->aliases;
  Map load_depths = {.arena = aliases->arena};
  find_rereads(recording, &load_depths);
  EACH (index, aliases->objects) {
    const Object *object = aliases->objects.items[index];
    // A heap block may be the caller's afterwards, and must keep its final values.
    if (object->site && object->site->opcode != OP_MALLOC && !object->is_punned &&
        !object->holds_pointers && map_number(&load_depths, object) &&
        activity_has_twin(activity, object) && outlives_forward_sweep(recording, object)) {
      map_add(&recording->restored, object);
    }
  }
  for (bool changed = recording->restored.count; changed;) {
    changed = false;
    EACH (index, aliases->functions) {
      changed |=
          drop_unrestorable(recording, &load_depths, aliases->functions.items[index], index == 0);
    }
  }
}

Recording *recording_analyze(Arena *arena, const Order *order, const Activity *activity, Map needed,
                             bool may_restore) {
  Recording *recording = NEW(arena, Recording);
  Map empty = {.arena = arena};
  *recording = (Recording){order->aliases, needed,         empty, {order, empty},
                           {order, empty}, {order, empty}, empty};
  EACH (index, order->aliases->functions) {
    EACH_NESTED (instruction, order->aliases->functions.items[index]->body) {
      AccessList accesses = aliases_accesses(order->aliases, instruction);
      EACH (position, accesses) {
        if (accesses.items[position].writes) {
          marks_add(&recording->writes, instruction, &accesses.items[position].place);
        }
        if (accesses.items[position].writes && !instruction_is_opaque(instruction)) {
          marks_add(&recording->stores, instruction, &accesses.items[position].place);
        }
      }
    }
  }
  if (may_restore) {
    choose_restored(recording, activity);
  }
  return recording;
}
