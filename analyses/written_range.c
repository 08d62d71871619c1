#include "analyses/written_range.h"

#include <stdlib.h>

#include "analyses/flow.h"

static WrittenRange refuse(RangeVerdict verdict, const Instruction *cause) {
  return (WrittenRange){.verdict = verdict, .cause = cause->location};
}

static bool steps_by_its_size(Algebra *algebra, const Instruction *write, Address address) {
  const Polynomial *slope;
  const Polynomial *rest;
  int64_t stride;
  return polynomial_split(algebra, address.offset, loop_index(write->parent->owner), &slope,
                          &rest) &&
         !polynomial_factor_inside(rest, write->parent) && polynomial_is_constant(slope, &stride) &&
         (!stride || llabs(stride) == (int64_t)OPERAND(write, 1)->type->size);
}

WrittenRange written_range_analyze(Algebra *algebra, const Instruction *write) {
  Instruction *loop = write->parent->owner;
  while (loop && !instruction_is_loop(loop)) {
    loop = loop->parent->owner;
  }
  if (!loop || (write->opcode != OP_STORE && write->opcode != OP_ACCUMULATE)) {
    return refuse(RANGE_NOT_IN_LOOP, write);
  }
  if (loop->opcode != OP_FOR) {
    return refuse(RANGE_UNCOUNTED, loop);
  }
  if (write->parent->owner != loop) {
    return refuse(RANGE_CONDITIONAL, write->parent->owner);
  }
  Address address = address_of(algebra, OPERAND(write, 0));
  if (value_is_inside(address.root, write->parent)) {
    return refuse(RANGE_MOVING_POINTER, address.root->definition ? address.root->definition : loop);
  }
  Extent extent = range_of_access(algebra, write, write->parent);
  if (!extent.low || !steps_by_its_size(algebra, write, address)) {
    const Value *subscript = polynomial_factor_inside(address.offset, write->parent);
    return refuse(RANGE_SCATTERED,
                  subscript && subscript->definition ? subscript->definition : write);
  }
  EACH_NESTED (other, write->parent) {
    if (instruction_is_opaque(other) || call_is_entered(other) || other->opcode == OP_FAIL ||
        other->is_checkpointed) {
      return refuse(RANGE_INTERRUPTED, other);
    }
  }
  return (WrittenRange){.loop = loop, .extent = extent};
}
