// Integers that wrap where the IR's would not.
//
// Under -fwrapv signed arithmetic wraps, and the IR's does not, so it is done unsigned.
//
// No analysis can follow such a value. Subscripts and the counting of `for` loops therefore stay
// signed: what overflows there has left its array.
#include "tool/frontend/lowering.h"

static bool is_sum_or_product(const Node *node) {
  enum CXBinaryOperatorKind kind = binary_operator(node);
  return kind == CXBinaryOperator_Add || kind == CXBinaryOperator_Sub ||
         kind == CXBinaryOperator_Mul;
}

static bool is_in_for_header(const Node *node) {
  while (node->parent &&
         (clang_isExpression(node->parent->kind) || node->parent->kind == CXCursor_VarDecl ||
          node->parent->kind == CXCursor_DeclStmt)) {
    node = node->parent;
  }
  return node->parent && node->parent->kind == CXCursor_ForStmt && node != last_child(node->parent);
}

static bool only_counts(const Node *node, Opcode opcode) {
  if (node->kind != CXCursor_CompoundAssignOperator && node->kind != CXCursor_UnaryOperator) {
    const Node *top = node;
    while (top->parent->kind == CXCursor_ParenExpr || is_implicit_cast(top->parent) ||
           (top->parent->kind == CXCursor_BinaryOperator && is_sum_or_product(top->parent))) {
      top = top->parent;
      if (canonical_type_of(top->cursor).kind == CXType_Pointer) {
        return true;
      }
    }
    if (top->parent->kind == CXCursor_ArraySubscriptExpr) {
      return true;
    }
    // A loop's first index or its bound, and not a value that its step computes.
    bool is_bound = top->parent->kind == CXCursor_BinaryOperator &&
                    binary_operator(top->parent) >= CXBinaryOperator_LT &&
                    binary_operator(top->parent) <= CXBinaryOperator_GE;
    return (is_bound || top->parent->kind == CXCursor_VarDecl) && is_in_for_header(top);
  }
  return opcode != OP_MULTIPLY && node->parent->kind == CXCursor_ForStmt && is_in_for_header(node);
}

static const Type *unsigned_form(const Type *type) {
  return type == &type_int         ? &type_unsigned
         : type == &type_long      ? &type_unsigned_long
         : type == &type_long_long ? &type_unsigned_long_long
         : type == &type_int128    ? &type_unsigned_int128
                                   : NULL;
}

Operand apply_source_operator(Lowering *lowering, const Node *node, Opcode opcode, Operand left,
                              Operand right) {
  const Type *type = right.type->kind == TYPE_INTEGER ? unsigned_form(left.type) : NULL;
  if (!type || (opcode != OP_ADD && opcode != OP_SUBTRACT && opcode != OP_MULTIPLY) ||
      !source_flags_at(lowering->frontend, node->cursor)->wraps_signed ||
      only_counts(node, opcode)) {
    return apply_operator(lowering, opcode, left, right);
  }
  return convert(lowering, apply_operator(lowering, opcode, convert(lowering, left, type), right),
                 left.type);
}

// The bits that GCC computes an integer in. An unsigned bit-field that no int holds has a type of
// its own width there, and in Clang the type that it is declared with.
static unsigned gcc_width(const Node *node) {
  unsigned declared = 8 * (unsigned)clang_Type_getSizeOf(canonical_type_of(node->cursor));
  enum CXBinaryOperatorKind kind = binary_operator(node);
  enum CXUnaryOperatorKind unary = unary_operator(node);
  if (declared != 64) {
    return declared;
  }
  if (node->kind == CXCursor_ParenExpr || is_implicit_cast(node) || kind == CXBinaryOperator_Shl ||
      kind == CXBinaryOperator_Shr ||
      (unary >= CXUnaryOperator_Plus && unary <= CXUnaryOperator_Not)) {
    return gcc_width(CHILD(node, 0));
  }
  if ((kind >= CXBinaryOperator_Mul && kind <= CXBinaryOperator_Sub) ||
      (kind >= CXBinaryOperator_And && kind <= CXBinaryOperator_Or)) {
    unsigned right = gcc_width(CHILD(node, 1));
    unsigned left = right < declared ? gcc_width(CHILD(node, 0)) : right;
    return left > right ? left : right;
  }
  CXCursor field = clang_getCursorReferenced(node->cursor);
  enum CXTypeKind type = type_kind_of(node);
  return node->kind == CXCursor_MemberRefExpr && clang_Cursor_isBitField(field) &&
                 (type == CXType_ULong || type == CXType_ULongLong)
             ? (unsigned)clang_getFieldDeclBitWidth(field)
             : declared;
}

Operand wrap_as_bit_field(Lowering *lowering, const Node *node, Operand operand) {
  if (operand.type->kind != TYPE_INTEGER || operand.type->is_signed || operand.type->size != 8) {
    return operand;
  }
  enum CXBinaryOperatorKind kind = binary_operator(node);
  enum CXUnaryOperatorKind unary = unary_operator(node);
  bool may_overflow = is_sum_or_product(node) || kind == CXBinaryOperator_Shl ||
                      unary == CXUnaryOperator_Minus || unary == CXUnaryOperator_Not;
  unsigned width = may_overflow ? gcc_width(node) : 0;
  // So may an int that is converted to meet one.
  if (is_implicit_cast(node) && type_kind_of(CHILD(node, 0)) == CXType_Int &&
      node->parent->kind == CXCursor_BinaryOperator &&
      binary_operator(node->parent) != CXBinaryOperator_Assign &&
      !(operand.value->kind == VALUE_INTEGER && operand.value->integer >= 0)) {
    width = gcc_width(CHILD(node->parent, node == CHILD(node->parent, 0)));
  }
  if (width <= 32 || width >= 64) {
    return operand;
  }
  bool is_clang = source_flags_at(lowering->frontend, node->cursor)->compiler == COMPILER_CLANG;
  add_choice(lowering->frontend, lowering->builder.location, "computes with a wide bit-field",
             is_clang ? 1U << COMPILER_GCC | 1U << COMPILER_GCC_X86 : 1U << COMPILER_CLANG);
  Value *mask = constant_integer(lowering->module, operand.value->type,
                                 (int64_t)(UINT64_MAX >> (64 - width)));
  return is_clang ? operand : scalar(build_binary(&lowering->builder, OP_AND, operand.value, mask));
}
