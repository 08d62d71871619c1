// Only the winner of a minimum or maximum has a derivative. So the loop is made to find its index,
// which has none, and that one iteration is run again afterwards.
#include <math.h>

#include "analyses/loop.h"
#include "ir/clone.h"
#include "tool/simplify/simplify.h"

static bool can_run_again(const Aliases *aliases, const Instruction *loop) {
  EACH_NESTED (instruction, loop->regions[0]) {
    if (instruction->is_pinned || has_trait(instruction, TRAIT_EFFECT) ||
        instruction->opcode == OP_MALLOC || is_tap(instruction) ||
        (has_trait(instruction, TRAIT_WRITES) &&
         !objects_are_local(aliases_targets(aliases, OPERAND(instruction, 0)), loop))) {
      return false;
    }
  }
  return true;
}

static bool carries_only_reductions(const Uses *uses, const Instruction *loop) {
  EACH (index, loop->results) {
    if (!loop_carries_reduction(uses, loop, index, NULL)) {
      return false;
    }
  }
  return true;
}

// Adds the winner's index to what the loop carries. It stays at the loop's end if none wins.
static Value *track_winner(Module *module, Instruction *loop, size_t position,
                           const Extreme *extreme) {
  Builder inside = builder_before(module, loop);
  inside = builder_in(&inside, loop->regions[0]);
  Value *wins = extreme->wins;
  if (!wins) {
    // fmin and fmax pass over a NaN, so the search starts from an infinity instead.
    Builder before = builder_before(module, loop);
    Value *start = *loop_start(loop, position);
    Value *worst = constant_float(module, start->type,
                                  extreme->choice->opcode == OP_FMAX ? -INFINITY : INFINITY);
    *loop_start(loop, position) =
        build_select(&before, build_binary(&before, OP_EQUAL, start, start), start, worst);
    Value *best = loop_argument(loop, position);
    wins = build_binary(&inside, extreme->comparison, extreme->candidate, best);
    *loop_next(loop, position) = build_select(&inside, wins, extreme->candidate, best);
  }
  size_t winner = loop_add_carried(module, loop, OPERAND(loop, 1), "winner");
  *loop_next(loop, winner) =
      build_select(&inside, wins, loop_index(loop), loop_argument(loop, winner));
  return loop->results.items[winner];
}

static void isolate(Module *module, const Uses *uses, Instruction *loop, size_t position,
                    const Extreme *extreme) {
  Arena arena = {0};
  Value *start = *loop_start(loop, position);
  size_t count = loop->results.count;
  Value *winner = track_winner(module, loop, position, extreme);
  Builder after = builder_after(module, loop);
  Instruction *again =
      build_if(&after, build_binary(&after, OP_NOT_EQUAL, winner, OPERAND(loop, 1)));
  again->comment = "Only the winner has a derivative, so its iteration runs again.";
  Builder inside = builder_in(&after, again->regions[0]);
  Map values = {.arena = &arena};
  map_put(&values, loop_index(loop), winner);
  EACH (index, loop->results) {
    map_put(&values, loop_argument(loop, index), *loop_start(loop, index));
  }
  clone_contents(&inside, loop->regions[0], &values);
  remove_probes(module, again->regions[0], PROBES_REPORTS);
  for (size_t index = 0; index < count; index++) {
    Value *won =
        index == position ? extreme->candidate : loop_companion(uses, loop, index, extreme->wins);
    if (won && won->type->kind == TYPE_FLOAT) {
      Value *kept = index == position ? start : *loop_start(loop, index);
      value_replace(loop->results.items[index],
                    if_add_result(module, again, cloned(&values, won), kept));
    }
  }
  arena_release(&arena);
}

static bool isolate_in(const Context *context, const Activity *activity, Region *region) {
  bool changed = false;
  // Inner loops go first, so that the copy of an outer iteration has them done.
  EACH_INSTRUCTION_SAFELY (loop, region) {
    EACH_REGION (nested, loop) {
      changed |= isolate_in(context, activity, nested);
    }
    if (loop->opcode != OP_FOR || !loop->results.count) {
      continue;
    }
    region_resolve(loop->regions[0]);
    Uses uses = {{.arena = activity->aliases->arena}};
    uses_collect(&uses, loop->regions[0]);
    if (!carries_only_reductions(&uses, loop) || !can_run_again(activity->aliases, loop)) {
      continue;
    }
    for (size_t index = 0, count = loop->results.count; index < count; index++) {
      Extreme extreme;
      if (activity_is_active(activity, loop->results.items[index]) &&
          loop_carries_extreme(&uses, loop, index, &extreme) &&
          decide(context, ANALYSIS_LOOP, loop)) {
        isolate(context->module, &uses, loop, index, &extreme);
        changed = true;
      }
    }
  }
  return changed;
}

bool isolate_winners(const Context *context, const Activity *activity) {
  bool changed = false;
  EACH (index, activity->aliases->functions) {
    Region *body = activity->aliases->functions.items[index]->body;
    changed |= isolate_in(context, activity, body);
    region_resolve(body);
  }
  return changed;
}
