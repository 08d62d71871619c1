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
