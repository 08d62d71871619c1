// Where derivatives in a loop are divided by one number again and again, multiplies by its
// reciprocal instead, which is computed once and is faster.
//
//   for (i...) d_x[i] += t / scale;   =>   for (i...) d_x[i] += t * (1 / scale);
//
// Partials start as divisions, since a reciprocal may be out of range where the quotient is not.
// Once no more derivatives are to be taken, that holds only for a subnormal divisor. So a divisor
// is left alone if its logarithm is taken, as that of a vanishing probability is.
#include "analyses/uses.h"
#include "ir/builder.h"
#include "tool/simplify/simplify.h"

static bool divides_derivative(const Instruction *instruction) {
  return instruction && instruction->is_derivative &&
         (instruction->opcode == OP_OVER || instruction->opcode == OP_DIVIDE) &&
         RESULT(instruction)->type->kind == TYPE_FLOAT &&
         !value_is_constant(OPERAND(instruction, 0)) && !value_is_constant(OPERAND(instruction, 1));
}

static bool is_repeated(const Uses *uses, const Instruction *division) {
  const Value *divisor = OPERAND(division, 1);
  const Instruction *loop = enclosing_loop(division);
  UseList list = uses_of(uses, divisor);
  size_t sharers = 0;
  EACH (index, list) {
    const Use *use = &list.items[index];
    if (use->user && has_trait(use->user, TRAIT_LOGARITHM) && use->user->opcode != OP_LOG1P) {
      return false;
    }
    sharers += divides_derivative(use->user) && use->index == 1 && use->region == division->parent;
  }
  return loop && (sharers > 1 || !value_is_inside(divisor, loop->regions[0]));
}

bool share_reciprocals(Module *module, Function *function) {
  Arena arena = {0};
  Uses uses = {{.arena = &arena}};
  uses_collect(&uses, function->body);
  InstructionList divisions = {0};
  EACH_NESTED (division, function->body) {
    if (divides_derivative(division) && is_repeated(&uses, division)) {
      APPEND(&arena, divisions, division);
    }
  }
  EACH (index, divisions) {
    Instruction *division = divisions.items[index];
    Builder builder = builder_before(module, division);
    Value *divisor = OPERAND(division, 1);
    OPERAND(division, 1) =
        named(build_binary(&builder, OP_DIVIDE, build_number(&builder, divisor->type, 1), divisor),
              divisor->name ? arena_format(module->arena, "over_%s", divisor->name) : NULL);
    division->opcode = division->opcode == OP_OVER ? OP_SCALE : OP_MULTIPLY;
  }
  arena_release(&arena);
  return divisions.count;
}
