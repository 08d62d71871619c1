// A cache hands back a stored result when an input equals a stored key. That result has no
// derivative by this input: it came from an earlier call, or from another input of equal value. So
// the derivative takes every lookup for a miss.
//
//   if (x != key) { key = x; result = x * x; }     =>     { key = x; result = x * x; }
//   return result;                                        return result;
//
// That keeps the function's value only if the code behind a miss does the same when it is repeated,
// and nothing else shows which way the lookup went. Where that is not sure, the lookup stays, and a
// hit on what an earlier call left is an error.
#include "tool/simplify/caches.h"

#include <string.h>

#include "ir/builder.h"
#include "tool/simplify/cache_misses.h"
#include "tool/simplify/simplify.h"

static bool is_memcmp(const Instruction *call) {
  return call->callee && !call->callee->body && !strcmp(call->callee->name, "memcmp") &&
         call->operands.count == 3;
}

static bool is_ordered(const Instruction *test) {
  return test->opcode == OP_LESS || test->opcode == OP_GREATER;
}

// As in `a < key || a > key`.
static bool has_opposite(const Program *program, const Instruction *test) {
  UseList uses = uses_of(&program->uses, OPERAND(test, 0));
  EACH (index, uses) {
    const Instruction *other = uses.items[index].user;
    size_t side = uses.items[index].index;
    if (other && is_ordered(other) && OPERAND(other, !side) == OPERAND(test, 1) &&
        (other->opcode == test->opcode) == side) {
      return true;
    }
  }
  return false;
}

static bool may_be_lookup(const Instruction *test) {
  bool compares = is_ordered(test) || test->opcode == OP_EQUAL || test->opcode == OP_NOT_EQUAL ||
                  test->opcode == OP_SUBTRACT;
  return is_memcmp(test) || (compares && OPERAND(test, 0)->type->kind == TYPE_FLOAT &&
                             (defined_by(unconverted(OPERAND(test, 0)), OP_LOAD) ||
                              defined_by(unconverted(OPERAND(test, 1)), OP_LOAD)));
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
    if (!lookup->key || value_is_useful(program->usefulness, RESULT(test)) ||
        (is_ordered(test) && !has_opposite(program, test))) {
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

// The branches whose way depends on the lookup. Adds the values that do to `decided`.
static InstructionList find_branches(const Lookup *lookup, Map *decided) {
  const Program *program = lookup->program;
  Arena *arena = program->aliases->arena;
  Marks flags = marks_create(program->order, arena);
  HandoverList handovers = {0};
  InstructionList branches = {0};
  map_add(decided, RESULT(lookup->test));
  for (bool changed = true; changed;) {
    changed = false;
    branches.count = 0;
    EACH (index, program->aliases->functions) {
      EACH_NESTED (instruction, program->aliases->functions.items[index]->body) {
        changed |= add_dependent(program, instruction, decided, &flags);
        handovers_of(arena, instruction, &handovers);
        EACH (at, handovers) {
          changed |= map_has(decided, handovers.items[at].from) &&
                     map_add(decided, handovers.items[at].to);
        }
        if (instruction->opcode == OP_IF && map_has(decided, OPERAND(instruction, 0))) {
          APPEND(arena, branches, instruction);
        }
      }
    }
  }
  return branches;
}

static void force_miss(Module *module, Instruction *test) {
  Value *result = RESULT(test);
  if (is_ordered(test)) {
    test->opcode = test->opcode == OP_LESS ? OP_LESS_EQUAL : OP_GREATER_EQUAL;
    return;
  }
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
      lookup->test->opcode == OP_SUBTRACT || is_ordered(lookup->test) ||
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

typedef LIST(Miss) MissList;

static bool is_in_miss(MissList misses, const Instruction *instruction) {
  bool found = false;
  EACH (index, misses) {
    found |= map_has(&misses.items[index].is_inside, instruction);
  }
  return found;
}

// A load, perhaps as the branches and loops of a search hand it out.
static bool is_stored_result(const Value *value) {
  const Instruction *source = value->definition;
  bool found = source && source->opcode == OP_LOAD;
  for (size_t side = 1; source && source->opcode == OP_SELECT && side < 3; side++) {
    found |= is_stored_result(OPERAND(source, side));
  }
  for (size_t index = 0; source && index < source->results.count; index++) {
    EACH_REGION (region, source) {
      found |=
          source->results.items[index] == value && is_stored_result(region->yields.items[index]);
    }
  }
  return found;
}

// Whether this would come out otherwise if a hit became a miss: a number made of a flag or a count,
// a loop that goes on while it misses, or floats that only a hit works on.
static bool shows_way(const Lookup *lookup, const Map *decided, MissList misses,
                      const Instruction *instruction) {
  const Program *program = lookup->program;
  if (instruction->opcode == OP_LOOP && map_has(decided, instruction->regions[0]->condition)) {
    Miss loop = miss_in(lookup, instruction->regions[0]);
    return map_has(&loop.is_inside, misses.items[0].region->owner);
  }
  if (instruction->opcode == OP_CONVERT && OPERAND(instruction, 0)->type->kind <= TYPE_INTEGER) {
    return RESULT(instruction)->type->kind == TYPE_FLOAT &&
           map_has(decided, OPERAND(instruction, 0));
  }
  bool chooses = instruction->opcode == OP_SELECT || instruction->opcode == OP_IF;
  if (!chooses || !map_has(decided, OPERAND(instruction, 0)) || is_in_miss(misses, instruction)) {
    return false;
  }
  bool shows = false;
  EACH (index, instruction->results) {
    const Value *sides[2];
    for (size_t side = 0; side < 2; side++) {
      sides[side] = instruction->regions[0] ? instruction->regions[side]->yields.items[index]
                                            : OPERAND(instruction, 1 + side);
    }
    bool hands_back = is_stored_result(sides[0]) || is_stored_result(sides[1]);
    shows |= sides[0]->type->kind == TYPE_FLOAT && sides[0] != sides[1] && !hands_back;
  }
  EACH_REGION (region, instruction) {
    EACH_NESTED (inner, region) {
      const Value *value = inner->opcode == OP_STORE      ? OPERAND(inner, 1)
                           : has_trait(inner, TRAIT_PURE) ? RESULT(inner)
                                                          : NULL;
      shows |= value && value->type->kind == TYPE_FLOAT && !is_in_miss(misses, inner) &&
               !defined_by(value, OP_LOAD) &&
               (inner->opcode == OP_STORE ? !stores_key(lookup, inner)
                                          : value_is_useful(program->usefulness, value));
    }
  }
  return shows;
}

static bool is_way_hidden(const Lookup *lookup, const Map *decided, MissList misses) {
  FunctionList functions = lookup->program->aliases->functions;
  bool is_hidden = true;
  EACH (index, functions) {
    EACH_NESTED (instruction, functions.items[index]->body) {
      is_hidden = is_hidden && !shows_way(lookup, decided, misses, instruction);
    }
  }
  EACH (index, functions.items[0]->body->yields) {
    const Value *result = functions.items[0]->body->yields.items[index];
    is_hidden &= result->type->kind == TYPE_FLOAT || !map_has(decided, result);
  }
  return is_hidden;
}

static bool open_cache(Module *module, const Lookup *lookup) {
  Arena *arena = lookup->program->aliases->arena;
  Map decided = {.arena = arena};
  InstructionList branches = find_branches(lookup, &decided);
  MissList misses = {0};
  Repeat worst = REPEAT_SAME;
  EACH (index, branches) {
    Instruction *branch = branches.items[index];
    EACH_REGION (region, branch) {
      Miss miss = miss_in(lookup, region);
      if (!is_side_of_hit(lookup->test, branch, region) && fills_cache(&miss)) {
        APPEND(arena, misses, miss);
        Repeat repeat = judge_repeat(&miss);
        worst = repeat > worst ? repeat : worst;
      }
    }
  }
  if (!misses.count || worst == REPEAT_MOVES_ON) {
    return false;
  }
  if (worst == REPEAT_SAME && is_way_hidden(lookup, &decided, misses)) {
    force_miss(module, lookup->test);
  } else {
    fail_on_hit(module, &misses.items[0]);
  }
  return true;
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
