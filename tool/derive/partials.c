#include "tool/derive/partials.h"

#include <math.h>
#include <string.h>

#include "tool/derive/formula.h"

static const char letters[] = "xyzr";

typedef struct {
  const Facts *facts;
  const Instruction *instruction;
  ValueSource source;
  bool exactly;
  Value *given[4];
} Operands;

static Value *original_for(const Instruction *instruction, size_t letter) {
  return letter == 3 ? RESULT(instruction) : OPERAND(instruction, letter);
}

static const char *formula_for(const Instruction *instruction, size_t operand) {
  if (instruction->opcode == OP_DIVIDE && operand == 1 &&
      value_is_number(OPERAND(instruction, 0), 1)) {
    return "-(r*r)";
  }
  return opcode_table[instruction->opcode].partials[operand];
}

static Value *look_up(void *context, Builder *builder, const char *name) {
  (void)builder;
  Operands *operands = context;
  size_t letter = (size_t)(strchr(letters, name[0]) - letters);
  if (!operands->given[letter]) {
    operands->given[letter] = operands->source.get(
        operands->source.context, original_for(operands->instruction, letter), operands->exactly);
  }
  return operands->given[letter];
}

static bool partial_is_finite(const Operands *operands, const Value *partial, int depth) {
  for (size_t letter = 0; letter < 4; letter++) {
    if (partial == operands->given[letter]) {
      return value_is_finite(operands->facts->finiteness,
                             original_for(operands->instruction, letter));
    }
  }
  const Instruction *definition = partial->definition;
  if (partial->type->kind != TYPE_FLOAT || partial->kind == VALUE_FLOAT) {
    return partial->kind != VALUE_FLOAT || isfinite(partial->real);
  }
  if (!definition || !depth || !has_trait(definition, TRAIT_PURE) || !keeps_finite(definition)) {
    return false;
  }
  EACH (index, definition->operands) {
    if (!partial_is_finite(operands, OPERAND(definition, index), depth - 1)) {
      return false;
    }
  }
  return true;
}

Value *apply_partial(Builder *builder, const Facts *facts, const Instruction *instruction,
                     size_t operand, Value *derivative, bool is_adjoint, ValueSource source) {
  enum { DEEPEST_PARTIAL = 4 };
  if (instruction->opcode == OP_CONVERT) {
    return build_convert(builder, derivative,
                         (is_adjoint ? OPERAND(instruction, 0) : RESULT(instruction))->type);
  }
  if (instruction->opcode == OP_SELECT) {
    Value *condition = source.get(source.context, OPERAND(instruction, 0), true);
    Value *zero = build_number(builder, derivative->type, 0);
    return condition ? build_select(builder, condition, operand == 1 ? derivative : zero,
                                    operand == 1 ? zero : derivative)
                     : NULL;
  }
  const char *formula = formula_for(instruction, operand);
  Operands operands = {
      facts, instruction, source, strstr(formula, "same") || strstr(formula, "positive"), {0}};
  Value *partial = formula_build(builder, formula, derivative->type, look_up, &operands);
  if (!partial) {
    return NULL;
  }
  // The sign goes outside, where it folds into the sum that takes this term.
  bool is_negated = defined_by(partial, OP_NEGATE);
  partial = is_negated ? OPERAND(partial->definition, 0) : partial;
  bool is_finite = analysis_is_on(facts->context, ANALYSIS_USEFUL, instruction) &&
                   partial_is_finite(&operands, partial, DEEPEST_PARTIAL);
  // In the tangent of scale(a, p), it is still a zero `a` that must silence `p`.
  bool swaps = instruction->opcode == OP_SCALE && operand == 1;
  // fmin and fmax pass over a NaN, and so must pass over its tangent.
  swaps |= !is_adjoint && (instruction->opcode == OP_FMIN || instruction->opcode == OP_FMAX);
  Value *product =
      swaps ? build_binary(builder, OP_SCALE, partial, derivative)
            : build_binary(builder, is_finite ? OP_MULTIPLY : OP_SCALE, derivative, partial);
  return is_negated ? build_unary(builder, OP_NEGATE, product) : product;
}

void partial_needs(const Instruction *instruction, size_t operand, Map *needed) {
  if (instruction->opcode == OP_SELECT) {
    map_add(needed, OPERAND(instruction, 0));
  }
  const char *formula = formula_for(instruction, operand);
  for (size_t letter = 0; formula && letter < 4; letter++) {
    if (formula_mentions(formula, letters[letter])) {
      map_add(needed, original_for(instruction, letter));
    }
  }
}

const char *derivative_name(Module *module, const char *name) {
  return name ? arena_format(module->arena, "d_%s", name) : NULL;
}
