// Arithmetic on complex numbers, as on their parts.
#include "tool/frontend/lowering.h"

Operand as_complex(Builder *builder, Operand operand, const Type *type) {
  Value *real = build_convert(builder, operand.value, type->element);
  Value *imaginary = operand.imaginary ? build_convert(builder, operand.imaginary, type->element)
                                       : build_number(builder, type->element, 0);
  return (Operand){.type = type, .value = real, .imaginary = imaginary};
}

// The sum or difference of two products, in a fixed order of instructions.
static Value *two_products(Builder *builder, Opcode opcode, Value *a, Value *b, Value *c,
                           Value *d) {
  Value *first = build_binary(builder, OP_MULTIPLY, a, b);
  return build_binary(builder, opcode, first, build_binary(builder, OP_MULTIPLY, c, d));
}

static Value *magnitude(Builder *builder, Value *x) {
  return x->kind == VALUE_FLOAT
             ? constant_float(builder->module, x->type, x->real < 0 ? -x->real : x->real)
             : build_unary(builder, OP_FABS, x);
}

// Smith's method, as compilers use it: no intermediate overflows unless the quotient does.
static Operand complex_quotient(Builder *builder, Operand left, Operand right) {
  Value *real_size = magnitude(builder, right.value);
  Value *swaps = build_binary(builder, OP_LESS, real_size, magnitude(builder, right.imaginary));
  Value *large = build_select(builder, swaps, right.imaginary, right.value);
  Value *small = build_select(builder, swaps, right.value, right.imaginary);
  Value *u = build_select(builder, swaps, left.imaginary, left.value);
  Value *v = build_select(builder, swaps, left.value, left.imaginary);
  Value *one = build_number(builder, u->type, 1);
  Value *ratio = build_binary(builder, OP_DIVIDE, small, large);
  Value *divisor = two_products(builder, OP_ADD, large, one, small, ratio);
  left.value =
      build_binary(builder, OP_DIVIDE, two_products(builder, OP_ADD, u, one, v, ratio), divisor);
  Value *rest = build_binary(builder, OP_DIVIDE,
                             two_products(builder, OP_SUBTRACT, v, one, u, ratio), divisor);
  left.imaginary = build_select(builder, swaps, build_unary(builder, OP_NEGATE, rest), rest);
  return left;
}

static Operand detached(Builder *builder, Operand z) {
  z.value = build_unary(builder, OP_DETACH, z.value);
  z.imaginary = build_unary(builder, OP_DETACH, z.imaginary);
  return z;
}

// C11 G.5.1: where the formula gives two NaNs, the result may yet be infinite or zero. It is then
// the same for all operands nearby, and has no derivative.
static Operand recover(Lowering *lowering, const char *name, Operand x, Operand y, Operand result) {
  Builder *builder = &lowering->builder;
  if (lowering->is_static_initializer ||
      !source_flags_at(lowering->frontend, lowering->definition->cursor)->recovers_infinities) {
    return result;
  }
  Value *is_lost = build_binary(builder, OP_NOT_EQUAL, result.value, result.value);
  is_lost = build_binary(builder, OP_AND, is_lost,
                         build_binary(builder, OP_NOT_EQUAL, result.imaginary, result.imaginary));
  if (value_is_number(is_lost, 0)) {
    return result;
  }
  Instruction *branch = build_if(builder, is_lost);
  builder->region = branch->regions[0];
  Operand operands[2];
  operands[0] = detached(builder, x);
  operands[1] = detached(builder, y);
  Operand found = call_symbol(lowering, prelude_function(lowering->frontend, name, x.type->element),
                              (OperandList){operands, 2, 2});
  builder->region = branch->parent;
  result.value = if_add_result(lowering->module, branch, found.value, result.value);
  result.imaginary = if_add_result(lowering->module, branch, found.imaginary, result.imaginary);
  return result;
}

// C11 G.5: a real operand is not given a zero imaginary part.
Operand complex_operator(Lowering *lowering, Opcode opcode, Operand left, Operand right) {
  Builder *builder = &lowering->builder;
  const Type *a = left.value->type;
  const Type *b = right.value->type;
  const Type *real = a->kind != TYPE_FLOAT || (b->kind == TYPE_FLOAT && b->size > a->size) ? b : a;
  const Type *type = type_complex(&lowering->module->types, real);
  Operand x = as_complex(builder, left, type);
  Operand y = as_complex(builder, right, type);
  if (opcode == OP_DIVIDE && right.imaginary) {
    return recover(lowering, "recovered_quotient", x, y, complex_quotient(builder, x, y));
  }
  Operand result = {.type = type};
  if (opcode == OP_MULTIPLY && left.imaginary && right.imaginary) {
    result.value = two_products(builder, OP_SUBTRACT, x.value, y.value, x.imaginary, y.imaginary);
    result.imaginary = two_products(builder, OP_ADD, x.value, y.imaginary, x.imaginary, y.value);
    return recover(lowering, "recovered_product", x, y, result);
  }
  result.value = build_binary(builder, opcode, x.value, y.value);
  if (opcode == OP_EQUAL || opcode == OP_NOT_EQUAL) {
    return scalar(build_binary(builder, opcode == OP_EQUAL ? OP_AND : OP_OR, result.value,
                               build_binary(builder, opcode, x.imaginary, y.imaginary)));
  }
  if (opcode == OP_MULTIPLY || opcode == OP_DIVIDE) {
    result.imaginary = left.imaginary ? build_binary(builder, opcode, x.imaginary, y.value)
                                      : build_binary(builder, opcode, x.value, y.imaginary);
  } else if (left.imaginary) {
    result.imaginary =
        right.imaginary ? build_binary(builder, opcode, x.imaginary, y.imaginary) : x.imaginary;
  } else {
    result.imaginary =
        opcode == OP_ADD ? y.imaginary : build_unary(builder, OP_NEGATE, y.imaginary);
  }
  return result;
}
