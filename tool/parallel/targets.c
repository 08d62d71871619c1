// Finds the range of each array that a loop accumulates into: by range analysis, or else by a trial
// run of the loop's address arithmetic.
#include "ir/clone.h"
#include "tool/parallel/bounds.h"
#include "tool/parallel/shape.h"
#include "tool/parallel/threads.h"

// Whether a marked value decides how often the regions of `control` run.
static bool is_control_steered(const Shape *marks, const Instruction *control) {
  if (control->opcode == OP_LOOP) {
    return is_varying(marks, control->regions[0]->condition);
  }
  return is_varying(marks, OPERAND(control, 0)) ||
         (control->opcode == OP_FOR && is_varying(marks, OPERAND(control, 1)));
}

// Whether a marked value decides where `site` writes, or whether it runs.
static bool is_steered(const Shape *marks, const Instruction *site) {
  return is_varying(marks, OPERAND(site, 0)) || is_masked(marks, site);
}

// Whether the index steers any of the sites, or with `by_floats`, whether a float does.
static bool any_is_steered(Algebra *algebra, Instruction *loop, InstructionList sites,
                           bool by_floats) {
  Shape marks = {.algebra = algebra,
                 .loop = loop,
                 .body = loop->regions[0],
                 .varying = {.arena = algebra->arena}};
  if (!by_floats) {
    map_add(&marks.varying, loop_index(loop));
  }
  EACH_NESTED (instruction, marks.body) {
    for (size_t index = 0; by_floats && index < instruction->operands.count; index++) {
      if (OPERAND(instruction, index)->type->kind == TYPE_FLOAT) {
        map_add(&marks.varying, OPERAND(instruction, index));
      }
    }
  }
  shape_spread(&marks);
  EACH_NESTED (instruction, marks.body) {
    // Marks follow neither the trip counts of inner loops nor memory that is reached indirectly.
    bool is_indirect = has_trait(instruction, TRAIT_WRITES) &&
                       OPERAND(instruction, 1)->type->kind != TYPE_FLOAT &&
                       !defined_by(pointer_root(OPERAND(instruction, 0)), OP_LOCAL);
    bool is_ragged = instruction_is_loop(instruction) && is_control_steered(&marks, instruction);
    if (is_indirect || is_ragged) {
      return true;
    }
  }
  EACH (index, sites) {
    if (is_steered(&marks, sites.items[index])) {
      return true;
    }
  }
  return false;
}

static bool stores_shared_integers(const Aliases *aliases, const Instruction *loop) {
  EACH_NESTED (write, loop->regions[0]) {
    if (has_trait(write, TRAIT_WRITES) && OPERAND(write, 1)->type->kind != TYPE_FLOAT &&
        !objects_are_local(aliases_targets(aliases, OPERAND(write, 0)), loop)) {
      return true;
    }
  }
  return false;
}

// The copy keeps no floating write, so all that is left of it after clean-up is the addresses.
static void trial_run(Builder *builder, const Instruction *loop, bool runs_once,
                      const Map *bounds_of, Arena *arena) {
  Instruction *trial = clone_instruction(builder, loop, &(Map){.arena = arena});
  trial->comment = "A trial run of the addresses, to find the range that the loop adds to.";
  if (runs_once) {
    Builder ahead = builder_before(builder->module, trial);
    Value *second = build_with_number(&ahead, OP_ADD, OPERAND(loop, 0), 1);
    OPERAND(trial, 1) =
        build_select(&ahead, build_binary(&ahead, OP_LESS, OPERAND(loop, 0), OPERAND(loop, 1)),
                     second, OPERAND(loop, 1));
  }
  Instruction *copy = trial->regions[0]->first;
  EACH_NESTED (original, loop->regions[0]) {
    Instruction *next = walk_next(copy, trial->regions[0]);
    const Bounds *bounds = map_get(bounds_of, original);
    copy->comment = NULL;
    if (bounds) {
      Builder inside = builder_before(builder->module, copy);
      Value *address = OPERAND(copy, 0);
      Value *root = build_convert(&inside, pointer_root(address), address->type);
      Value *position =
          named(build_pure(&inside, OP_DISTANCE, &type_long, address, root, NULL), "position");
      bounds_include(&inside, *bounds, position, build_with_number(&inside, OP_ADD, position, 1));
    }
    if (has_trait(copy, TRAIT_WRITES) && OPERAND(copy, 1)->type->kind == TYPE_FLOAT) {
      instruction_remove(copy);
    }
    copy = next;
  }
}

bool measure_targets(Module *module, Algebra *algebra, const Aliases *aliases, Instruction *loop,
                     TargetList targets) {
  InstructionList unbounded = {0};
  EACH (index, targets) {
    EACH (site, targets.items[index]->sites) {
      if (!scalar_extent(algebra, targets.items[index]->sites.items[site], loop->regions[0]).low) {
        APPEND(algebra->arena, unbounded, targets.items[index]->sites.items[site]);
      }
    }
  }
  // An address that depends on floats might round differently in the trial than in the loop.
  if (unbounded.count &&
      (stores_shared_integers(aliases, loop) || any_is_steered(algebra, loop, unbounded, true))) {
    return false;
  }
  Builder builder = builder_before(module, loop);
  Map bounds_of = {.arena = algebra->arena};
  const Bounds **bounds = NEW_ARRAY(algebra->arena, const Bounds *, targets.count);
  EACH (index, targets) {
    bounds[index] =
        bounds_find(&builder, algebra, loop->regions[0], targets.items[index]->sites, &bounds_of);
  }
  if (unbounded.count) {
    trial_run(&builder, loop, !any_is_steered(algebra, loop, unbounded, false), &bounds_of,
              algebra->arena);
  }
  EACH (index, targets) {
    Target *target = targets.items[index];
    target->first = build_load(&builder, bounds[index]->first);
    target->count =
        build_trip_count(&builder, target->first, build_load(&builder, bounds[index]->end));
  }
  return true;
}
