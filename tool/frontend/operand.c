// Conversions and arithmetic on values that have been lowered.
#include "tool/frontend/lowering.h"

Operand scalar(Value *value) {
  return (Operand){.type = value->type, .value = value};
}

Operand zero_of(Lowering *lowering, const Type *type) {
  if (type->kind == TYPE_VOID) {
    return (Operand){.type = type};
  }
  if (type->kind == TYPE_COMPLEX) {
    Value *zero = constant_number(lowering->module, type->element, 0);
    return (Operand){.type = type, .value = zero, .imaginary = zero};
  }
  if (type->kind > TYPE_POINTER) {
    return load_place(lowering, place_at(zero_of(lowering, pointer_to(lowering, type))));
  }
  return (Operand){.type = type,
                   .value = constant_number(lowering->module, type_canonical(type), 0)};
}

Value *truth_of(Lowering *lowering, Operand operand) {
  Builder *builder = &lowering->builder;
  Value *truth = operand.value ? build_convert(builder, operand.value, &type_bool)
                               : build_number(builder, &type_bool, 0);
  return operand.imaginary ? build_binary(builder, OP_OR, truth,
                                          build_convert(builder, operand.imaginary, &type_bool))
                           : truth;
}

// Every pointer that is cast, stored, passed or returned is converted first.
static void note_open_rows(Lowering *lowering, const Value *pointer, const Type *target) {
  if (pointer->type == target) {
    while (defined_by(pointer, OP_ELEMENT)) {
      pointer = OPERAND(pointer->definition, 0);
    }
    pointer = defined_by(pointer, OP_CONVERT) ? OPERAND(pointer->definition, 0) : NULL;
  }
  for (const Type *rows = pointer ? pointer->type->element : NULL; rows && rows->kind == TYPE_ARRAY;
       rows = rows->element) {
    map_add(&lowering->module->open_rows, rows);
  }
}

Operand convert(Lowering *lowering, Operand operand, const Type *type) {
  Builder *builder = &lowering->builder;
  if (type->kind == TYPE_VOID || !operand.value) {
    return zero_of(lowering, type);
  }
  if (type->kind == TYPE_BOOL) {
    return scalar(truth_of(lowering, operand));
  }
  if (type->kind == TYPE_RECORD) {
    return operand.type->kind == TYPE_RECORD
               ? (Operand){.type = type, .value = build_pointer_to(builder, operand.value, type)}
               : zero_of(lowering, type);
  }
  if (type->kind == TYPE_COMPLEX) {
    return as_complex(builder, operand, type);
  }
  if (operand.type->kind == TYPE_POINTER) {
    note_open_rows(lowering, operand.value, type_canonical(type));
  }
  int64_t offset = 0;
  const Value *base = type->kind == TYPE_INTEGER && operand.type->kind == TYPE_POINTER
                          ? constant_base(operand.value, &offset)
                          : NULL;
  if (base && base->kind == VALUE_INTEGER) { // The traditional offsetof.
    return scalar(constant_integer(lowering->module, type, base->integer + offset));
  }
  return (Operand){.type = type,
                   .value = build_convert(builder, operand.value, type_canonical(type)),
                   .is_punned = operand.is_punned};
}

Value *flat_count(Lowering *lowering, const Type *type) {
  if (!is_variable_array(type)) {
    return long_constant(lowering, 1);
  }
  if (!variable_array_length(type)) {
    refuse(lowering, ERROR_CONSTRUCT, "declare a variable of the pointer's type, and use that",
           "gadc cannot find the length of this variable-length array");
    return long_constant(lowering, 1);
  }
  return build_binary(&lowering->builder, OP_MULTIPLY, variable_array_length(type),
                      flat_count(lowering, type->element));
}

Value *size_in_bytes(Lowering *lowering, const Type *type) {
  Value *count = build_convert(&lowering->builder, flat_count(lowering, type), &type_unsigned_long);
  Value *size =
      constant_integer(lowering->module, &type_unsigned_long, (int64_t)type_canonical(type)->size);
  return build_binary(&lowering->builder, OP_MULTIPLY, count, size);
}

// GNU C counts in bytes for pointers to void and to functions.
static Value *countable(Lowering *lowering, Value *pointer) {
  TypeKind kind = pointer->type->element->kind;
  return kind == TYPE_VOID || kind == TYPE_FUNCTION
             ? build_pointer_to(&lowering->builder, pointer, &type_char)
             : pointer;
}

Operand advance(Lowering *lowering, Operand pointer, Value *index) {
  Builder *builder = &lowering->builder;
  if (is_variable_array(pointer.type->element) || index->type->kind != TYPE_INTEGER) {
    index = build_convert(builder, index, &type_long);
    index = build_binary(builder, OP_MULTIPLY, index, flat_count(lowering, pointer.type->element));
  }
  Value *moved = build_element(builder, countable(lowering, pointer.value), index);
  pointer.value = build_convert(builder, moved, pointer.value->type);
  return pointer;
}

static bool may_be_copy(const Value *function) {
  return !value_is_constant(function) ||
         (function->kind == VALUE_FUNCTION && function->function->is_static);
}

static Operand pointer_operator(Lowering *lowering, Opcode opcode, Operand left, Operand right) {
  Builder *builder = &lowering->builder;
  if (opcode == OP_ADD) {
    return left.type->kind == TYPE_POINTER ? advance(lowering, left, right.value)
                                           : advance(lowering, right, left.value);
  }
  if (opcode == OP_SUBTRACT && right.type->kind != TYPE_POINTER) {
    return advance(
        lowering, left,
        build_unary(builder, OP_NEGATE, build_convert(builder, right.value, &type_long)));
  }
  const Type *type = (left.type->kind == TYPE_POINTER ? left : right).value->type;
  Value *x = build_convert(builder, left.value, type);
  Value *y = build_convert(builder, right.value, type);
  // As integers, so that later passes can tell this from the tests that choose a function to call.
  if (type->element->kind == TYPE_FUNCTION && may_be_copy(left.value) && may_be_copy(right.value) &&
      !(value_is_constant(x) && value_is_constant(y))) {
    x = build_convert(builder, x, &type_unsigned_long);
    y = build_convert(builder, y, &type_unsigned_long);
  }
  if (opcode != OP_SUBTRACT) {
    return scalar(build_binary(builder, opcode, x, y));
  }
  x = countable(lowering, x);
  Value *distance = build_pure(builder, OP_DISTANCE, &type_long, x, countable(lowering, y), NULL);
  return scalar(
      build_binary(builder, OP_DIVIDE, distance, flat_count(lowering, left.type->element)));
}

Operand apply_operator(Lowering *lowering, Opcode opcode, Operand left, Operand right) {
  if (left.type->kind == TYPE_RECORD || right.type->kind == TYPE_RECORD) {
    return left; // Of a type that has been refused.
  }
  if (left.type->kind == TYPE_POINTER || right.type->kind == TYPE_POINTER) {
    return pointer_operator(lowering, opcode, left, right);
  }
  if (left.imaginary || right.imaginary) {
    return complex_operator(lowering, opcode, left, right);
  }
  Builder *builder = &lowering->builder;
  return scalar(
      build_binary(builder, opcode, left.value, build_convert(builder, right.value, left.type)));
}
