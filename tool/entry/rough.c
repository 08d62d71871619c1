#include "tool/entry/rough.h"

#include "ir/fold.h"

// Puts for each remainder in `end` the least or greatest value that it can have.
static const Polynomial *without_remainders(Algebra *algebra, const Reach *reach,
                                            const Polynomial *end, bool is_upper) {
  const Region *origin = reach->access->parent;
  Value *factor = end ? polynomial_factor_inside(end, reach->region) : NULL;
  for (size_t index = 0; factor && index < end->count; index++) {
    for (size_t at = 0; at < end->terms[index].degree; at++) {
      factor = end->terms[index].factors[at];
      const Instruction *remainder = defined_by(factor, OP_REMAINDER);
      const Polynomial *slope;
      const Polynomial *rest;
      if (!remainder || !value_is_inside(factor, reach->region) ||
          !polynomial_split(algebra, end, factor, &slope, &rest)) {
        continue;
      }
      const Polynomial *divisor = polynomial_of(algebra, OPERAND(remainder, 1));
      const Polynomial *most = polynomial_offset(algebra, divisor, -1);
      if (range_is_nonnegative(algebra, slope, origin) &&
          range_is_nonnegative(algebra, divisor, origin) &&
          range_is_nonnegative(algebra, polynomial_of(algebra, OPERAND(remainder, 0)), origin)) {
        end = polynomial_add(algebra, rest, is_upper, polynomial_multiply(algebra, slope, most));
        return without_remainders(algebra, reach, end, is_upper);
      }
    }
  }
  return end;
}

// Adds to `skipped` how many of its first and last iterations a guard leaves out of a loop, as
// `i > 0` and `i + 1 < n` do in a stencil.
static void find_skipped(Algebra *algebra, const Instruction *loop, Proviso guard,
                         int64_t skipped[2]) {
  const Instruction *test = guard.condition ? guard.condition->definition : NULL;
  if (test && test->opcode == (guard.holds ? OP_AND : OP_OR)) {
    find_skipped(algebra, loop, (Proviso){OPERAND(test, 0), guard.holds, NULL}, skipped);
    find_skipped(algebra, loop, (Proviso){OPERAND(test, 1), guard.holds, NULL}, skipped);
  }
  if (!test || !has_trait(test, TRAIT_COMPARES) || OPERAND(test, 0)->type->kind != TYPE_INTEGER) {
    return;
  }
  // Where the index stands alone on one side, so that nothing wraps.
  for (size_t side = 0; side < 2; side++) {
    Opcode opcode = guard.holds ? test->opcode : comparison_negated(test->opcode);
    opcode = side ? comparison_swapped(opcode) : opcode;
    const Polynomial *offset = polynomial_add(algebra, polynomial_of(algebra, OPERAND(test, side)),
                                              -1, polynomial_of(algebra, loop_index(loop)));
    const Polynomial *limit =
        polynomial_add(algebra, polynomial_of(algebra, OPERAND(test, !side)), -1, offset);
    int64_t constant;
    if (!polynomial_is_constant(offset, &constant) ||
        (constant < 0 && !OPERAND(test, 0)->type->is_signed)) {
      continue;
    }
    if (polynomial_is_constant(
            polynomial_add(algebra, limit, -1, polynomial_of(algebra, OPERAND(loop, 0))),
            &constant) &&
        (opcode == OP_GREATER || opcode == OP_GREATER_EQUAL ||
         (opcode == OP_NOT_EQUAL && !constant))) {
      constant += opcode != OP_GREATER_EQUAL;
      skipped[0] = constant > skipped[0] ? constant : skipped[0];
    }
    if (polynomial_is_constant(
            polynomial_add(algebra, polynomial_of(algebra, OPERAND(loop, 1)), -1, limit),
            &constant) &&
        (opcode == OP_LESS || opcode == OP_LESS_EQUAL ||
         (opcode == OP_NOT_EQUAL && constant == 1))) {
      constant -= opcode == OP_LESS_EQUAL;
      skipped[1] = constant > skipped[1] ? constant : skipped[1];
    }
  }
}

// Takes off `bounds` what the guards of `guarded` leave out of the loop that `reach` is in.
static Extent within_guards(Algebra *algebra, const Reach *reach, const Reach *guarded,
                            Extent bounds) {
  const Instruction *loop = reach->region->owner;
  const Polynomial *step = loop->opcode == OP_FOR ? reach_step(algebra, reach) : NULL;
  if (!step || polynomial_factor_inside(step, reach->region) ||
      !range_is_nonnegative(algebra, step, reach->access->parent)) {
    return bounds;
  }
  int64_t skipped[2] = {0};
  EACH (index, guarded->provisos) {
    find_skipped(algebra, loop, guarded->provisos.items[index], skipped);
  }
  for (const Region *region = guarded->region; region != reach->region;
       region = region_parent(region)) {
    if (region->owner->opcode == OP_IF) {
      find_skipped(algebra, loop,
                   (Proviso){OPERAND(region->owner, 0), region == region->owner->regions[0], NULL},
                   skipped);
    }
  }
  bounds.low = polynomial_add(algebra, bounds.low, skipped[0], step);
  bounds.high = polynomial_add(algebra, bounds.high, -skipped[1], step);
  return bounds;
}

Reach reach_roughened(Pieces *pieces, const Reach *exact) {
  Algebra *algebra = &pieces->algebra;
  Reach reach = *exact;
  reach.is_single = false;
  reach.provisos.count = reach.provisos.capacity = 0;
  while (reach.region->owner && !value_is_inside(reach.bytes.root, reach.region)) {
    Extent bytes = {reach.bytes.root, without_remainders(algebra, &reach, reach.bytes.low, false),
                    without_remainders(algebra, &reach, reach.bytes.high, true)};
    bytes = within_guards(algebra, &reach, exact, reach_bounds(algebra, &reach, bytes));
    if (!bytes.low || !bytes.high) {
      break;
    }
    reach.bytes = bytes;
    reach.region = region_parent(reach.region);
  }
  Value *root = reach.is_chosen ? NULL : reach.spans.items[0]->piece->root;
  if (reach.region != pieces->body && root && root->kind == VALUE_GLOBAL &&
      root->global->type->size) {
    reach.bytes = first_bytes(algebra, root, root->global->type->size);
    reach.region = pieces->body;
  }
  return reach;
}
