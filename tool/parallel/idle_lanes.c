// Keeps lanes that do not run from raising floating-point exceptions.
//
// Arithmetic on a quiet NaN raises none and gives another, so it is enough to blank the values that
// enter masked code. Comparisons, conversions and functions get a harmless number instead.
#include "tool/parallel/widen.h"

static bool is_floating(const Value *value) {
  return type_scalar(value->type)->kind == TYPE_FLOAT;
}

static bool is_blank(const Widener *widener, const Value *value, const Value *mask) {
  return map_get(&widener->blanks, value) == mask;
}

Value *blanked(Widener *widener, Builder *builder, Value *value, Value *mask) {
  if (!mask || !is_floating(value) || is_blank(widener, value, mask)) {
    return value;
  }
  Value *blank = build_pure(builder, OP_BLANK, value->type, mask, value, NULL);
  map_put(&widener->blanks, blank, mask);
  return blank;
}

static bool is_quiet(const Instruction *pure) {
  Opcode opcode = pure->opcode;
  if (opcode == OP_CONVERT) {
    const Type *type = RESULT(pure)->type;
    return type->kind == TYPE_BOOL ||
           (type->kind == TYPE_FLOAT && type->size > OPERAND(pure, 0)->type->size);
  }
  return opcode == OP_NEGATE || opcode == OP_EQUAL || opcode == OP_NOT_EQUAL ||
         opcode == OP_SELECT || opcode == OP_BITS || opcode == OP_SIGNED || opcode == OP_SHARE ||
         has_trait(pure, TRAIT_QUIET);
}

static bool is_arithmetic(const Instruction *pure) {
  Opcode opcode = pure->opcode;
  return is_floating(RESULT(pure)) &&
         (has_trait(pure, TRAIT_ARITHMETIC | TRAIT_SCALES) || opcode == OP_PRODUCT ||
          opcode == OP_SQRT || opcode == OP_CONVERT);
}

// The one that adds least: not a total, whose next value is waited for, nor a uniform one.
static size_t operand_to_blank(const Widener *widener, const Instruction *pure) {
  const Value *first = OPERAND(pure, 0);
  return pure->operands.count > 1 && is_varying(widener->shape, OPERAND(pure, 1)) &&
         (!is_varying(widener->shape, first) || first->kind == VALUE_ARGUMENT);
}

static void make_harmless(Widener *widener, Builder *builder, const Instruction *pure,
                          Value **operands, Value *mask) {
  bool is_function = has_trait(pure, TRAIT_MATH | TRAIT_HELPER);
  long double harmless = !is_function ? 0 : pure->opcode == OP_ACOSH ? 2 : 0.5;
  EACH (index, pure->operands) {
    const Type *type = OPERAND(pure, index)->type;
    if (!value_is_constant(OPERAND(pure, index))) {
      Value *number = splat(widener, builder, constant_float(widener->module, type, harmless));
      operands[index] = build_select(builder, mask, operands[index], number);
    }
  }
}

Value *build_masked(Widener *widener, Builder *builder, const Instruction *pure, Value **operands,
                    Value *mask) {
  const Type *type = lanes_of_type(widener, RESULT(pure)->type);
  size_t count = pure->operands.count;
  bool keeps_blank = false;
  if (!mask || !is_floating(OPERAND(pure, 0))) {
    // An integer lane that does not run must not divide by zero, or shift too far.
    if (mask && count == 2 && type->element->kind == TYPE_INTEGER &&
        !instruction_can_speculate(pure)) {
      operands[1] =
          build_select(builder, mask, operands[1], build_number(builder, operands[1]->type, 1));
    }
  } else if (is_quiet(pure)) {
    keeps_blank = count == 1 && is_blank(widener, operands[0], mask);
  } else if (is_arithmetic(pure)) {
    size_t chosen = is_blank(widener, operands[0], mask) ? 0
                    : count > 1 && is_blank(widener, operands[1], mask)
                        ? 1
                        : operand_to_blank(widener, pure);
    operands[chosen] = blanked(widener, builder, operands[chosen], mask);
    // A helper's zero silences the NaN.
    keeps_blank = !has_trait(pure, TRAIT_SCALES) ||
                  (chosen == 0 && (pure->opcode == OP_SCALE || pure->opcode == OP_OVER));
  } else {
    make_harmless(widener, builder, pure, operands, mask);
  }
  Value *result = build_pure(builder, pure->opcode, type, operands[0], operands[1], operands[2]);
  if (keeps_blank && is_floating(result)) {
    map_put(&widener->blanks, result, mask);
  }
  return result;
}
