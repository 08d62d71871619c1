// A cache hands back a stored result when an input equals a stored key. That result has no
// derivative by this input: it came from an earlier call, or from another input of equal value. So
// the derivative takes every lookup for a miss.
//
//   if (x != key) { key = x; result = x * x; }     =>     { key = x; result = x * x; }
//   return result;                                        return result;
//
// That keeps the function's value only if the code behind a miss does the same when it is repeated.
// Where it may not, a hit is an error.
#include "tool/simplify/caches.h"

#include <string.h>

#include "analyses/useful.h"
#include "analyses/uses.h"
#include "ir/builder.h"
#include "tool/simplify/simplify.h"

typedef struct {
  const Aliases *aliases;
  const Order *order;
  const Activity *activity;
  const Usefulness *usefulness;
  Uses uses;
  InstructionList loads, stores;
} Program;

typedef struct {
  const Program *program;
  Instruction *test;  // An equality, a difference or a memcmp.
  Instruction *key;   // Its load; null for a memcmp.
  Value *input;       // Likewise.
  Place keys, inputs; // Where they are read from. The latter has no objects if it is computed.
} Lookup;

static Value *unconverted(Value *value) {
  return defined_by(value, OP_CONVERT) ? unconverted(OPERAND(value->definition, 0)) : value;
}

static bool is_memcmp(const Instruction *call) {
  return call->callee && !call->callee->body && !strcmp(call->callee->name, "memcmp") &&
         call->operands.count == 3;
}

static bool may_be_lookup(const Instruction *test) {
  bool compares =
      test->opcode == OP_EQUAL || test->opcode == OP_NOT_EQUAL || test->opcode == OP_SUBTRACT;
  return is_memcmp(test) || (compares && OPERAND(test, 0)->type->kind == TYPE_FLOAT &&
                             (defined_by(unconverted(OPERAND(test, 0)), OP_LOAD) ||
                              defined_by(unconverted(OPERAND(test, 1)), OP_LOAD)));
}

static bool touches(const Program *program, const Instruction *access, const Place *place) {
  Place own = aliases_place(program->aliases, access);
  return places_overlap(&own, place);
}

static bool stores_key(const Lookup *lookup, const Instruction *store) {
  const Value *value = unconverted(OPERAND(store, 1));
  const Instruction *load = defined_by(value, OP_LOAD);
  return touches(lookup->program, store, &lookup->keys) &&
         (value == lookup->input || (load && touches(lookup->program, load, &lookup->inputs)));
}

// Whether operand `side` of the test is a key that the program makes a copy of the other.
static bool read_lookup(Lookup *lookup, size_t side) {
  const Program *program = lookup->program;
  Instruction *test = lookup->test;
  if (is_memcmp(test)) {
    lookup->keys = (Place){.objects = aliases_targets(program->aliases, OPERAND(test, side))};
    lookup->inputs = (Place){.objects = aliases_targets(program->aliases, OPERAND(test, !side))};
  } else {
    lookup->key = defined_by(unconverted(OPERAND(test, side)), OP_LOAD);
    lookup->input = unconverted(OPERAND(test, !side));
    if (!lookup->key || value_is_useful(program->usefulness, RESULT(test))) {
      return false;
    }
    lookup->keys = aliases_place(program->aliases, lookup->key);
    const Instruction *load = defined_by(lookup->input, OP_LOAD);
    lookup->inputs = load ? aliases_place(program->aliases, load) : (Place){0};
  }
  EACH (index, program->stores) {
    const Instruction *store = program->stores.items[index];
    if (activity_is_active(program->activity, OPERAND(store, 1)) && stores_key(lookup, store)) {
      return true;
    }
  }
  return false;
}

// What a region runs, with the functions that it calls.
static void list_contents(Arena *arena, const Region *region, Map *seen, InstructionList *list) {
  EACH_NESTED (instruction, region) {
    APPEND(arena, *list, instruction);
    map_add(seen, instruction);
    if (call_is_entered(instruction) && map_add(seen, instruction->callee)) {
      list_contents(arena, instruction->callee->body, seen, list);
    }
  }
}

// Adds what a branch or loop decides: its results, and the flags that it stores.
static bool add_decided(const Program *program, const Instruction *control, Map *values,
                        Marks *flags) {
  bool changed = false;
  EACH (index, control->results) {
    changed |= !activity_is_active(program->activity, control->results.items[index]) &&
               map_add(values, control->results.items[index]);
  }
  EACH_REGION (region, control) {
    EACH_NESTED (store, region) {
      if (store->opcode == OP_STORE && OPERAND(store, 1)->type->kind <= TYPE_INTEGER) {
        Place place = aliases_place(program->aliases, store);
        changed |= marks_add(flags, store, &place);
      }
    }
  }
  return changed;
}

static bool add_dependent(const Program *program, const Instruction *instruction, Map *values,
                          Marks *flags) {
  bool is_given =
      instruction->opcode == OP_LOOP && map_has(values, instruction->regions[0]->condition);
  for (size_t index = 0; !instruction_is_loop(instruction) && index < instruction->operands.count;
       index++) {
    is_given |= map_has(values, OPERAND(instruction, index));
  }
  if (is_given && has_trait(instruction, TRAIT_CONTROL)) {
    return add_decided(program, instruction, values, flags);
  }
  if (is_scalar_access(instruction) &&
      OPERAND(instruction, 0)->type->element->kind <= TYPE_INTEGER) {
    Place place = aliases_place(program->aliases, instruction);
    return instruction->opcode == OP_LOAD
               ? marks_before(flags, instruction, &place) && map_add(values, RESULT(instruction))
               : is_given && marks_add(flags, instruction, &place);
  }
  return is_given && has_trait(instruction, TRAIT_PURE) && map_add(values, RESULT(instruction));
}

// The branches whose way depends on the lookup.
static InstructionList find_branches(const Lookup *lookup) {
  const Program *program = lookup->program;
  Arena *arena = program->aliases->arena;
  Map values = {.arena = arena};
  Marks flags = marks_create(program->order, arena);
  HandoverList handovers = {0};
  InstructionList branches = {0};
  map_add(&values, RESULT(lookup->test));
  for (bool changed = true; changed;) {
    changed = false;
    branches.count = 0;
    EACH (index, program->aliases->functions) {
      EACH_NESTED (instruction, program->aliases->functions.items[index]->body) {
        changed |= add_dependent(program, instruction, &values, &flags);
        handovers_of(arena, instruction, &handovers);
        EACH (at, handovers) {
          changed |= map_has(&values, handovers.items[at].from) &&
                     map_add(&values, handovers.items[at].to);
        }
        if (instruction->opcode == OP_IF && map_has(&values, OPERAND(instruction, 0))) {
          APPEND(arena, branches, instruction);
        }
      }
    }
  }
  return branches;
}

// The code behind a miss.
typedef struct {
  const Lookup *lookup;
  Region *region;
  InstructionList contents;
  Map is_inside;
} Miss;

static bool is_same_place_in_source(Location a, Location b) {
  return a.file == b.file && a.line == b.line && a.column == b.column;
}

// Inlining may have made several copies of a miss, so its stores are known by their source.
static bool is_written_elsewhere(const Miss *miss, const Place *place) {
  const Program *program = miss->lookup->program;
  EACH (index, program->stores) {
    const Instruction *store = program->stores.items[index];
    bool is_own = !touches(program, store, place) || stores_key(miss->lookup, store);
    for (size_t at = 0; !is_own && at < miss->contents.count; at++) {
      is_own = is_same_place_in_source(miss->contents.items[at]->location, store->location);
    }
    if (!is_own) {
      return true;
    }
  }
  return false;
}

// Whether it stores a result that only it keeps up to date, and that is used without it.
static bool fills_cache(const Miss *miss) {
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

static bool is_repeatable(const Miss *miss) {
  Arena *arena = miss->is_inside.arena;
  Map seen[2] = {{.arena = arena}, {.arena = arena}};
  EACH (index, miss->contents) {
    const Instruction *instruction = miss->contents.items[index];
    Effects effects = effects_of(instruction);
    if (instruction_is_opaque(instruction) && !call_has_rule(instruction) &&
        effects != EFFECTS_NONE && effects != EFFECTS_OUTPUT) {
      return false;
    }
    EACH (at, instruction->operands) {
      const Value *operand = OPERAND(instruction, at);
      if (builds_on_past(miss, operand, NULL, operand->type->kind == TYPE_FLOAT, seen)) {
        return false;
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
      return false;
    }
  }
  return true;
}

static void force_miss(Module *module, Instruction *test) {
  Value *result = RESULT(test);
  if (test->opcode != OP_SUBTRACT) {
    value_replace(result, constant_number(module, result->type, test->opcode != OP_EQUAL));
    return;
  }
  // Within a tolerance the function really is constant, so only an exact repeat is made a miss.
  Builder builder = builder_after(module, test);
  Instruction *far = build_instruction(&builder, OP_SELECT, result->type, NULL, NULL, NULL);
  exchange_results(test, 0, far, 0);
  builder.before = far;
  Value *is_same = build_with_number(&builder, OP_EQUAL, RESULT(test), 0);
  APPEND(module->arena, far->operands, is_same);
  APPEND(module->arena, far->operands, constant_float(module, result->type, 1e15L));
  APPEND(module->arena, far->operands, RESULT(test));
}

// A key that is only ever compared, and was left in a global by an earlier call, marks a cache and
// not the state of a model.
static void fail_on_hit(Module *module, const Miss *miss) {
  const Lookup *lookup = miss->lookup;
  const Program *program = lookup->program;
  Instruction *branch = miss->region->owner;
  if (lookup->keys.objects.items[0]->root->kind != OBJECT_GLOBAL ||
      lookup->test->opcode == OP_SUBTRACT ||
      (lookup->key && uses_of(&program->uses, RESULT(lookup->key)).count > 1) ||
      activity_of_place(program->activity, lookup->test, &lookup->keys)) {
    return;
  }
  Builder builder = builder_before(module, lookup->test);
  builder = builder_in(&builder, branch->regions[miss->region == branch->regions[0]]);
  bool is_visible = region_is_inside(branch->parent, lookup->test->parent);
  Value *is_hit = build_number(&builder, &type_bool, 1);
  if (is_visible) {
    is_hit = build_with_number(&builder, OP_EQUAL, RESULT(lookup->test),
                               lookup->test->opcode == OP_EQUAL);
  }
  build_fail_if(&builder, is_hit,
                located_message(&builder,
                                "this reuses a result of an earlier call, which has no derivative; "
                                "skip the lookup under '#ifdef __GADC__'"));
}

static bool is_side_of_hit(const Instruction *test, const Instruction *branch,
                           const Region *region) {
  return OPERAND(branch, 0) == RESULT(test) &&
         (region == branch->regions[0]) == (test->opcode == OP_EQUAL);
}

static bool open_cache(Module *module, const Lookup *lookup) {
  Arena *arena = lookup->program->aliases->arena;
  InstructionList branches = find_branches(lookup);
  LIST(Miss) misses = {0};
  bool are_repeatable = true;
  EACH (index, branches) {
    EACH_REGION (region, branches.items[index]) {
      Miss miss = {lookup, region, {0}, {.arena = arena}};
      list_contents(arena, region, &miss.is_inside, &miss.contents);
      if (!is_side_of_hit(lookup->test, branches.items[index], region) && fills_cache(&miss)) {
        APPEND(arena, misses, miss);
        are_repeatable &= is_repeatable(&miss);
      }
    }
  }
  if (misses.count && are_repeatable) {
    force_miss(module, lookup->test);
  } else if (misses.count) {
    fail_on_hit(module, &misses.items[0]);
  }
  return misses.count;
}

static bool open_all(Module *module, Arena *arena, Function *root, InputList inputs) {
  FunctionList functions = functions_entered(arena, root);
  Program program = {.uses = {{.arena = arena}}};
  InstructionList tests = {0};
  EACH (index, functions) {
    EACH_NESTED (instruction, functions.items[index]->body) {
      InstructionList *list = instruction->opcode == OP_LOAD    ? &program.loads
                              : instruction->opcode == OP_STORE ? &program.stores
                              : may_be_lookup(instruction)      ? &tests
                                                                : NULL;
      if (list) {
        APPEND(arena, *list, instruction);
      }
    }
  }
  if (!tests.count || !program.stores.count) {
    return false;
  }
  EACH (index, functions) {
    uses_collect(&program.uses, functions.items[index]->body);
  }
  program.aliases = aliases_analyze(arena, root, false);
  program.order = order_analyze(arena, program.aliases);
  program.activity = activity_analyze(arena, program.order, inputs, (Switch){0});
  program.usefulness = usefulness_analyze(arena, program.order, inputs, (Switch){0});
  bool changed = false;
  EACH (index, tests) {
    Lookup lookup = {.program = &program, .test = tests.items[index]};
    changed |= (read_lookup(&lookup, 0) || read_lookup(&lookup, 1)) && open_cache(module, &lookup);
  }
  EACH (index, functions) {
    region_resolve(functions.items[index]->body);
  }
  return changed;
}

void open_caches(Module *module, Function *root, InputList inputs) {
  Arena arena = {0};
  if (open_all(module, &arena, root, inputs)) {
    tidy(module, root);
  }
  arena_release(&arena);
}
