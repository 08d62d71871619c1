// Fails a call whose accesses reach from one piece of the caller's memory into another. This finds
// the overlaps that no formula for a length can, as in `y[i] = x[from[i]]`.
//
// The entry's checks rehearse the function, cut down to its subscripts:
//
//   x_room = the bytes from x up to y, if y lies above it;
//   for (i = 0; i < n; i++) overruns += x_room < 8 * from[i] + 8;
//   if (overruns) fail;
//
// A nest whose subscripts have a bound is rehearsed only if that bound is too much. An array whose
// subscripts cannot be known beforehand is watched as the derivative runs, by the same sums.
#include "analyses/uses.h"
#include "ir/clone.h"
#include "tool/entry/reaches.h"

typedef enum { CHEAP_TO_FORESEE, COSTLY_TO_FORESEE, UNFORESEEABLE } Foresight;

typedef struct {
  const Aliases *aliases;
  Marks writes;
  Map levels; // Foresight, by value.
  bool changed;
} Seer;

static Foresight worse(Foresight a, Foresight b) {
  return a > b ? a : b;
}

static Foresight foresight_of(const Seer *seer, const Value *value) {
  return (Foresight)map_number(&seer->levels, value);
}

static void worsen(Seer *seer, const Value *value, Foresight level) {
  if (level > foresight_of(seer, value)) {
    map_put_number(&seer->levels, value, level);
    seer->changed = true;
  }
}

// Of whether, and how often, the regions of a loop or branch run.
static Foresight foresight_of_control(const Seer *seer, const Instruction *control) {
  if (control->opcode == OP_LOOP) {
    return foresight_of(seer, control->regions[0]->condition);
  }
  return worse(foresight_of(seer, OPERAND(control, 0)),
               foresight_of(seer, OPERAND(control, control->opcode == OP_FOR)));
}

static Foresight foresight_of_results(const Seer *seer, const Instruction *instruction,
                                      bool may_have_stopped) {
  if (has_trait(instruction, TRAIT_CONTROL)) {
    return foresight_of_control(seer, instruction);
  }
  Foresight level = CHEAP_TO_FORESEE;
  EACH (index, instruction->operands) {
    level = worse(level, foresight_of(seer, OPERAND(instruction, index)));
  }
  if (instruction->opcode == OP_LOAD && !instruction->is_pinned && !may_have_stopped) {
    Place place = aliases_place(seer->aliases, instruction);
    return marks_before(&seer->writes, instruction, &place) ? UNFORESEEABLE : level;
  }
  bool may_trap = may_have_stopped && !instruction_can_speculate(instruction);
  if (instruction->is_pinned || may_trap ||
      (!has_trait(instruction, TRAIT_PURE) && instruction->opcode != OP_LOCAL)) {
    return UNFORESEEABLE;
  }
  return RESULT(instruction)->type->kind == TYPE_FLOAT ? worse(level, COSTLY_TO_FORESEE) : level;
}

// A rehearsal runs on past a failed assertion, so from there on it must do nothing that can crash.
static Seer foresee(const Aliases *aliases, const Region *body) {
  Seer seer = {aliases,
               mark_all_writes(order_analyze(aliases->arena, aliases)),
               {.arena = aliases->arena},
               true};
  HandoverList handovers = {0};
  while (seer.changed) {
    seer.changed = false;
    bool may_have_stopped = false;
    EACH_NESTED (instruction, body) {
      may_have_stopped |= instruction->callee && instruction->callee->is_noreturn;
      EACH (index, instruction->results) {
        worsen(&seer, instruction->results.items[index],
               foresight_of_results(&seer, instruction, may_have_stopped));
      }
      if (instruction->opcode == OP_FOR) {
        worsen(&seer, loop_index(instruction), foresight_of_control(&seer, instruction));
      }
      handovers_of(aliases->arena, instruction, &handovers);
      EACH (index, handovers) {
        worsen(&seer, handovers.items[index].to, foresight_of(&seer, handovers.items[index].from));
      }
    }
  }
  return seer;
}

static Foresight foresight_of_polynomial(const Seer *seer, const Polynomial *polynomial) {
  Foresight level = CHEAP_TO_FORESEE;
  EACH (index, *polynomial) {
    for (size_t factor = 0; factor < polynomial->terms[index].degree; factor++) {
      level = worse(level, foresight_of(seer, polynomial->terms[index].factors[factor]));
    }
  }
  return level;
}

static Foresight foresight_of_reach(const Seer *seer, const Reach *reach) {
  Foresight level =
      worse(foresight_of(seer, reach->root), foresight_of_polynomial(seer, reach->end));
  EACH (index, reach->provisos) {
    Proviso proviso = reach->provisos.items[index];
    level = worse(level, proviso.length ? foresight_of_polynomial(seer, proviso.length)
                                        : foresight_of(seer, proviso.condition));
  }
  for (const Region *region = reach->region; region->owner; region = region_parent(region)) {
    level = worse(level, foresight_of_control(seer, region->owner));
  }
  return level;
}

// The same reach with no provisos, outside every loop and branch that it can leave so.
static Reach roughened(Algebra *algebra, Reach reach) {
  reach.provisos.count = reach.provisos.capacity = 0;
  for (Region *region = reach.region; region->owner; region = reach.region) {
    const Polynomial *end = range_bound(algebra, reach.end, reach.origin, region, true);
    if (!end || value_is_inside(reach.root, region)) {
      break;
    }
    reach.end = end;
    reach.region = region_parent(region);
  }
  return reach;
}

static Instruction *outermost_loop(const Region *region) {
  Instruction *loop = NULL;
  for (; region->owner; region = region_parent(region)) {
    loop = instruction_is_loop(region->owner) ? region->owner : loop;
  }
  return loop;
}

static const char *complaint(const Rooms *rooms, const Reach *reach) {
  const EntryBuilder *building = &rooms->walls.building;
  ObjectList objects = aliases_targets(rooms->walls.aliases, reach->root);
  const char *name = objects.count == 1 ? objects.items[0]->name : NULL;
  return arena_format(building->context->module->arena, "%s: %s overlaps other data of the call",
                      building->entry->name, name ? name : "an array");
}

static void fail_on_overrun(Rooms *rooms, const Reach *reach) {
  Builder builder = builder_in(&rooms->walls.building.builder, reach->region);
  build_fail_if(&builder, build_overrun(rooms, &builder, reach), complaint(rooms, reach));
}

static void count_overrun(Rooms *rooms, const Reach *reach, Value *count) {
  Builder builder = builder_in(&rooms->walls.building.builder, reach->region);
  Value *more = build_convert(&builder, build_overrun(rooms, &builder, reach), &type_long);
  build_store(&builder, count, build_binary(&builder, OP_ADD, build_load(&builder, count), more));
}

static Value *build_count(Builder *builder, const char *name) {
  Value *count = build_variable(builder, &type_long, name);
  build_store(builder, count, build_number(builder, &type_long, 0));
  return count;
}

static Value *build_is_any(Builder *builder, Value *count) {
  return build_with_number(builder, OP_NOT_EQUAL, build_load(builder, count), 0);
}

// A nest of loops counts each array's overruns, so that it stays free to run in lanes.
static void fail_on_overruns(Rooms *rooms, ReachList reaches) {
  Module *module = rooms->walls.building.context->module;
  Map counts = {0};
  const Instruction *nest = NULL;
  EACH (index, reaches) {
    const Reach *reach = &reaches.items[index];
    Instruction *loop = outermost_loop(reach->region);
    if (!loop) {
      fail_on_overrun(rooms, reach);
      continue;
    }
    counts = loop == nest ? counts : (Map){.arena = rooms->calls.arena};
    nest = loop;
    const Object *array = aliases_targets(rooms->walls.aliases, reach->root).items[0];
    if (!map_has(&counts, array)) {
      Builder before = builder_before(module, loop);
      map_put(&counts, array, build_count(&before, "overruns"));
      Builder after = builder_after(module, loop);
      build_fail_if(&after, build_is_any(&after, map_get(&counts, array)), complaint(rooms, reach));
    }
    count_overrun(rooms, reach, map_get(&counts, array));
  }
}

// Names the argument or global behind an object, alike in the rehearsal and in the derivative.
static const void *owner_key(const Walls *walls, const Object *object) {
  const Block *argument = walls_argument(walls, object->root->address);
  return argument ? (const void *)argument->parameter : object->root->address;
}

static void note_unforeseen(Rooms *rooms, const Reach *reach) {
  ObjectList objects = aliases_targets(rooms->walls.aliases, reach->root);
  EACH (index, objects) {
    if (objects.items[index]->root->address) {
      map_add(&rooms->walls.building.entry->unforeseen,
              owner_key(&rooms->walls, objects.items[index]));
    }
  }
}

// What is left computes values and nothing else, so only what a test needs will stay.
static void strip_effects(Module *module, InstructionList instructions) {
  EACH (index, instructions) {
    Instruction *instruction = instructions.items[index];
    if (instruction->is_pinned || instruction->opcode == OP_PROBE ||
        has_trait(instruction, TRAIT_EFFECT | TRAIT_WRITES)) {
      EACH (position, instruction->results) {
        Value *result = instruction->results.items[position];
        value_replace(result, constant_number(module, result->type, 0));
      }
      instruction_remove(instruction);
    }
  }
}

static void remove_failures(Region *region) {
  EACH_INSTRUCTION_SAFELY (instruction, region) {
    if (instruction->opcode == OP_FAIL) {
      instruction_remove(instruction);
    }
    EACH_REGION (nested, instruction) {
      remove_failures(nested);
    }
  }
}

// A loop that carries nothing and ignores its index makes the same tests in each iteration.
static void shorten_idle_loops(Module *module, Arena *arena, Region *body) {
  Uses uses = {{.arena = arena}};
  uses_collect(&uses, body);
  EACH_NESTED (loop, body) {
    if (loop->opcode == OP_FOR && !loop->results.count && !uses_of(&uses, loop_index(loop)).count) {
      Builder builder = builder_before(module, loop);
      Instruction *runs =
          build_if(&builder, build_binary(&builder, OP_LESS, OPERAND(loop, 0), OPERAND(loop, 1)));
      region_splice(loop->regions[0], runs->regions[0], NULL);
      instruction_remove(loop);
      loop = runs;
    }
  }
}

// The reaches of a rehearsal, by how they are tested.
typedef struct {
  ReachList always;
  ReachList bounds, if_suspect;
} Tests;

static Tests sort_reaches(Rooms *rooms, const Aliases *aliases) {
  Arena *arena = aliases->arena;
  Region *body = aliases->functions.items[0]->body;
  ReachList reaches = {0};
  EACH (index, aliases->functions) {
    reaches_find(rooms, aliases->functions.items[index]->body, &reaches);
  }
  Seer seer = reaches.count ? foresee(aliases, body) : (Seer){0};
  Tests tests = {0};
  EACH (index, reaches) {
    const Reach *reach = &reaches.items[index];
    Foresight level =
        region_outermost(reach->region) == body ? foresight_of_reach(&seer, reach) : UNFORESEEABLE;
    Reach bound = roughened(&rooms->walls.algebra, *reach);
    bool is_in_loop = outermost_loop(reach->region) != NULL;
    if (level == CHEAP_TO_FORESEE && (!is_in_loop || outermost_loop(bound.region))) {
      APPEND(arena, tests.always, *reach);
    } else if (level != UNFORESEEABLE && foresight_of_reach(&seer, &bound) == CHEAP_TO_FORESEE) {
      APPEND(arena, tests.bounds, bound);
      APPEND(arena, tests.if_suspect, *reach);
    } else {
      note_unforeseen(rooms, reach);
    }
  }
  return tests;
}

// Copies the source's function into a branch that is always taken. Its loops stay out of lanes.
static Instruction *copy_source(Builder *builder, const Region *source, Arena *arena,
                                InstructionList *copied) {
  Map values = {.arena = arena};
  EACH (index, source->arguments) {
    map_put(&values, source->arguments.items[index], builder->region->arguments.items[index]);
  }
  Instruction *branch = build_if(builder, build_number(builder, &type_bool, 1));
  Builder inside = builder_in(builder, branch->regions[0]);
  clone_contents(&inside, source, &values);
  EACH_NESTED (instruction, branch->regions[0]) {
    instruction->location = (Location){0};
    instruction->comment = NULL;
    instruction->enabled = 0;
    instruction->disabled = ANALYSIS_LOOP;
    APPEND(arena, *copied, instruction);
  }
  return branch;
}

void entry_rehearse_accesses(const EntryBuilder *building, Function *check) {
  Module *module = building->context->module;
  Arena arena = {0};
  Builder end = builder_in(&building->builder, check->body);
  InstructionList copied = {0};
  Instruction *first = copy_source(&end, building->signature->counted, &arena, &copied);
  const Aliases *aliases = aliases_analyze(&arena, check, false);
  EntryBuilder start = *building;
  start.builder = builder_before(module, first);
  Rooms rooms = rooms_find(start, aliases);
  Tests tests = sort_reaches(&rooms, aliases);
  strip_effects(module, copied);

  // The costly tests move to a second copy, which runs only if the first has raised a suspicion.
  Region second = {0};
  if (tests.if_suspect.count) {
    EACH (index, tests.if_suspect) {
      fail_on_overrun(&rooms, &tests.if_suspect.items[index]);
    }
    region_resolve(first->regions[0]);
    clone_contents(&(Builder){.module = module, .region = &second}, first->regions[0],
                   &(Map){.arena = &arena});
    remove_failures(first->regions[0]);
  }
  fail_on_overruns(&rooms, tests.always);
  Value *suspicions = build_count(&rooms.walls.building.builder, "suspicions");
  EACH (index, tests.bounds) {
    count_overrun(&rooms, &tests.bounds.items[index], suspicions);
  }
  region_splice(&second, build_if(&end, build_is_any(&end, suspicions))->regions[0], NULL);
  region_resolve(check->body);
  remove_dead_code(check);
  shorten_idle_loops(module, &arena, check->body);
  arena_release(&arena);
  tidy(module, check);
}

void entry_watch_accesses(const Context *context, const Signature *signature, Entry *entry) {
  if (!entry->unforeseen.count) {
    return;
  }
  Arena arena = {0};
  const Aliases *aliases = aliases_analyze(&arena, entry->function, false);
  Builder start = builder_before(context->module, entry->function->body->first);
  Rooms rooms = rooms_find((EntryBuilder){context, signature, entry, start, {0}}, aliases);
  ReachList reaches = {0};
  EACH (index, aliases->functions) {
    reaches_find(&rooms, aliases->functions.items[index]->body, &reaches);
  }
  ReachList watched = {0};
  EACH (index, reaches) {
    ObjectList objects = aliases_targets(aliases, reaches.items[index].root);
    bool is_watched = false;
    EACH (object, objects) {
      const void *key = owner_key(&rooms.walls, objects.items[object]);
      is_watched |= key && map_has(&entry->unforeseen, key);
    }
    if (is_watched) {
      APPEND(&arena, watched, reaches.items[index]);
    }
  }
  fail_on_overruns(&rooms, watched);
  arena_release(&arena);
  tidy(context->module, entry->function);
}
