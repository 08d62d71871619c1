#include "tool/simplify/cache_misses.h"

Value *unconverted(Value *value) {
  return defined_by(value, OP_CONVERT) ? unconverted(OPERAND(value->definition, 0)) : value;
}

bool touches(const Program *program, const Instruction *access, const Place *place) {
  Place own = aliases_place(program->aliases, access);
  return places_overlap(&own, place);
}

bool stores_key(const Lookup *lookup, const Instruction *store) {
  const Value *value = unconverted(OPERAND(store, 1));
  const Instruction *load = defined_by(value, OP_LOAD);
  return touches(lookup->program, store, &lookup->keys) &&
         (value == lookup->input || (load && touches(lookup->program, load, &lookup->inputs)));
}

static void list_contents(Arena *arena, const Region *region, Map *seen, InstructionList *list) {
  EACH_NESTED (instruction, region) {
    APPEND(arena, *list, instruction);
    map_add(seen, instruction);
    if (call_is_entered(instruction) && map_add(seen, instruction->callee->body)) {
      list_contents(arena, instruction->callee->body, seen, list);
    }
  }
}

Miss miss_in(const Lookup *lookup, Region *region) {
  Arena *arena = lookup->program->aliases->arena;
  Miss miss = {lookup, region, {0}, {.arena = arena}};
  list_contents(arena, region, &miss.is_inside, &miss.contents);
  return miss;
}

static bool is_same_place_in_source(Location a, Location b) {
  return a.file == b.file && a.line == b.line && a.column == b.column;
}

// A constant that is stored along with a key, as when a cache is cleared.
static bool resets_entry(const Lookup *lookup, const Instruction *store) {
  bool has_key = false;
  EACH_INSTRUCTION (other, store->parent) {
    has_key |= other->opcode == OP_STORE && touches(lookup->program, other, &lookup->keys);
  }
  return has_key && value_is_constant(OPERAND(store, 1));
}

// Inlining may have made several copies of a miss, so its stores are known by their source.
static bool is_written_elsewhere(const Miss *miss, const Place *place) {
  const Program *program = miss->lookup->program;
  EACH (index, program->stores) {
    const Instruction *store = program->stores.items[index];
    bool is_own = !touches(program, store, place) || stores_key(miss->lookup, store) ||
                  resets_entry(miss->lookup, store);
    for (size_t at = 0; !is_own && at < miss->contents.count; at++) {
      is_own = is_same_place_in_source(miss->contents.items[at]->location, store->location);
    }
    if (!is_own) {
      return true;
    }
  }
  return false;
}

bool fills_cache(const Miss *miss) {
  const Program *program = miss->lookup->program;
  EACH (index, miss->contents) {
    const Instruction *store = miss->contents.items[index];
    if (store->opcode != OP_STORE || !activity_is_active(program->activity, OPERAND(store, 1)) ||
        stores_key(miss->lookup, store)) {
      continue;
    }
    Place place = aliases_place(program->aliases, store);
    EACH (at, program->loads) {
      const Instruction *load = program->loads.items[at];
      if (!map_has(&miss->is_inside, load) && value_is_useful(program->usefulness, RESULT(load)) &&
          touches(program, load, &place) && !is_written_elsewhere(miss, &place)) {
        return true;
      }
    }
  }
  return false;
}

// The first write in the miss to what a load reads, as a position; the count if there is none.
static size_t first_write(const Miss *miss, const Instruction *load) {
  const Program *program = miss->lookup->program;
  Place place = aliases_place(program->aliases, load);
  size_t index = 0;
  while (index < miss->contents.count && !(has_trait(miss->contents.items[index], TRAIT_WRITES) &&
                                           touches(program, miss->contents.items[index], &place))) {
    index++;
  }
  return index;
}

// Whether a value is computed from what the miss left last time, or from `earlier`. A count or a
// position that only the miss moves does not matter until it becomes a float.
static bool builds_on_past(const Miss *miss, const Value *value, const Value *earlier,
                           bool is_in_float, Map *seen) {
  const Instruction *source = value->definition;
  if (value == earlier && !value_is_constant(value)) {
    return true;
  }
  if (!source || !map_add(&seen[is_in_float], value)) {
    return false;
  }
  if (source->opcode == OP_LOAD) {
    size_t written = first_write(miss, source);
    bool is_stale = written < miss->contents.count;
    for (size_t index = written; index < miss->contents.count; index++) {
      is_stale &= miss->contents.items[index] != source;
    }
    Place place = aliases_place(miss->lookup->program->aliases, source);
    return is_stale && (is_in_float || is_written_elsewhere(miss, &place));
  }
  is_in_float |= value->type->kind == TYPE_FLOAT;
  bool builds = false;
  EACH (index, source->operands) {
    builds = builds || builds_on_past(miss, OPERAND(source, index), earlier, is_in_float, seen);
  }
  EACH_REGION (region, source) {
    EACH (index, region->yields) {
      builds =
          builds || builds_on_past(miss, region->yields.items[index], earlier, is_in_float, seen);
    }
  }
  return builds;
}

static bool moves_on(const Miss *miss) {
  Arena *arena = miss->is_inside.arena;
  Map seen[2] = {{.arena = arena}, {.arena = arena}};
  EACH (index, miss->contents) {
    const Instruction *instruction = miss->contents.items[index];
    EACH (at, instruction->operands) {
      const Value *operand = OPERAND(instruction, at);
      if (builds_on_past(miss, operand, NULL, operand->type->kind == TYPE_FLOAT, seen)) {
        return true;
      }
    }
  }
  const Instruction *branch = miss->region->owner;
  const Region *hit = branch->regions[miss->region == branch->regions[0]];
  EACH (index, branch->results) {
    const Value *own = miss->region->yields.items[index];
    if (own != hit->yields.items[index] &&
        builds_on_past(miss, own, hit->yields.items[index], false,
                       (Map[]){{.arena = arena}, {.arena = arena}})) {
      return true;
    }
  }
  return false;
}

static bool is_same_input(const Value *a, const Value *b) {
  return a == b || (defined_by(a, OP_LOAD) && defined_by(b, OP_LOAD) &&
                    OPERAND(a->definition, 0) == OPERAND(b->definition, 0));
}

static bool is_stored_to(const Program *program, const Value *value, const Instruction *load) {
  Place place = aliases_place(program->aliases, load);
  EACH (index, program->stores) {
    const Instruction *store = program->stores.items[index];
    if (is_same_input(unconverted(OPERAND(store, 1)), value) && touches(program, store, &place)) {
      return true;
    }
  }
  return false;
}

// Whether `seen`, which has the same value as `value`, is compared with a stored copy of it.
static bool is_part_of_key(const Program *program, const Value *value, const Value *seen) {
  UseList uses = uses_of(&program->uses, seen);
  EACH (index, uses) {
    const Instruction *user = uses.items[index].user;
    if (user && user->opcode == OP_CONVERT && is_part_of_key(program, value, RESULT(user))) {
      return true;
    }
    bool compares = user && (has_trait(user, TRAIT_COMPARES) || user->opcode == OP_SUBTRACT);
    const Instruction *load =
        compares ? defined_by(unconverted(OPERAND(user, !uses.items[index].index)), OP_LOAD) : NULL;
    if (load && is_stored_to(program, value, load)) {
      return true;
    }
  }
  return false;
}

// Whether the lookup compares all of an array, and not one number of it.
static bool has_array_as_key(const Lookup *lookup, const Region *miss) {
  const Instruction *loop = lookup->key ? enclosing_loop(lookup->test) : NULL;
  return !lookup->key || (loop && value_is_inside(lookup->input, loop->regions[0]) &&
                          !region_is_inside(miss, loop->regions[0]));
}

static bool is_settled(const Miss *miss, const Value *value, Map *known);

static bool is_settled_load(const Miss *miss, const Instruction *load, Map *known) {
  const Lookup *lookup = miss->lookup;
  const Program *program = lookup->program;
  Place place = aliases_place(program->aliases, load);
  UseList readers = uses_of(&program->uses, OPERAND(load, 0));
  EACH (index, readers) {
    const Instruction *other = readers.items[index].user;
    if (other && other->opcode == OP_LOAD && is_part_of_key(program, RESULT(load), RESULT(other))) {
      return true;
    }
  }
  bool is_known =
      first_write(miss, load) < miss->contents.count || places_overlap(&place, &lookup->keys) ||
      (places_overlap(&place, &lookup->inputs) && has_array_as_key(lookup, miss->region)) ||
      (!activity_is_active(program->activity, RESULT(load)) && !is_written_elsewhere(miss, &place));
  return is_known && is_settled(miss, OPERAND(load, 0), known);
}

// A function's argument is settled if every call passes the same.
static bool is_settled_argument(const Miss *miss, const Value *argument, Map *known) {
  const Program *program = miss->lookup->program;
  const Value *passed = NULL;
  EACH (index, program->aliases->functions) {
    EACH_NESTED (call, program->aliases->functions.items[index]->body) {
      bool calls_it = call_is_entered(call) && call->callee->body == argument->region;
      for (size_t at = 0; calls_it && at < call->operands.count; at++) {
        if (argument->region->arguments.items[at] != argument) {
          continue;
        }
        if (passed && passed != OPERAND(call, at)) {
          return false;
        }
        passed = OPERAND(call, at);
      }
    }
  }
  return passed ? is_settled(miss, passed, known)
                : !activity_is_active(program->activity, argument);
}

// Whether a value is the same whenever the key is: it comes from the key, from which entry is
// looked up, or from constant data that stays put during the call.
static bool is_settled(const Miss *miss, const Value *value, Map *known) {
  const Instruction *source = value->definition;
  if (value_is_constant(value) || !map_add(known, value) || value == miss->lookup->input ||
      is_part_of_key(miss->lookup->program, value, value)) {
    return true;
  }
  if (!source) {
    const Region *home = value->region;
    return home->owner ? map_has(&miss->is_inside, home->owner)
                       : map_has(&miss->is_inside, home) || is_settled_argument(miss, value, known);
  }
  if (source->opcode == OP_LOAD) {
    return is_settled_load(miss, source, known);
  }
  if (map_has(&miss->is_inside, source) || has_trait(source, TRAIT_ALLOCATES)) {
    return true;
  }
  bool is_so = has_trait(source, TRAIT_PURE);
  EACH (index, source->operands) {
    is_so = is_so && is_settled(miss, OPERAND(source, index), known);
  }
  return is_so;
}

static void add_slice(const Value *value, Map *values) {
  if (map_add(values, value) && value->definition && has_trait(value->definition, TRAIT_PURE)) {
    EACH (index, value->definition->operands) {
      add_slice(OPERAND(value->definition, index), values);
    }
  }
}

static bool is_function_of_key(const Miss *miss) {
  const Lookup *lookup = miss->lookup;
  Map known = {.arena = miss->is_inside.arena};
  if (lookup->key) {
    add_slice(OPERAND(lookup->key, 0), &known);
  }
  bool is_so = true;
  EACH (index, miss->contents) {
    const Instruction *instruction = miss->contents.items[index];
    Effects effects = effects_of(instruction);
    is_so &= !instruction_is_opaque(instruction) || call_has_rule(instruction) ||
             effects == EFFECTS_NONE || effects == EFFECTS_OUTPUT;
    // Counts are judged by where they go.
    bool is_count =
        instruction->opcode == OP_STORE && OPERAND(instruction, 1)->type->kind <= TYPE_INTEGER;
    bool is_copy = instruction->opcode == OP_STORE && stores_key(lookup, instruction);
    for (size_t at = 0;
         !is_count && !is_copy && effects != EFFECTS_OUTPUT && at < instruction->operands.count;
         at++) {
      const Value *operand = OPERAND(instruction, at);
      is_so = is_so && is_settled(miss, operand, &known);
    }
  }
  return is_so;
}

Repeat judge_repeat(const Miss *miss) {
  return moves_on(miss) ? REPEAT_MOVES_ON : is_function_of_key(miss) ? REPEAT_SAME : REPEAT_UNKNOWN;
}
