// The ways of using a variable that do not show how work was divided among threads: adding to it,
// keeping an extreme in it, and filling it before it is read.
#include <string.h>

#include "tool/frontend/openmp.h"

// The element or variable that a name is the base of.
static Node *whole_object(Node *name) {
  Node *object = name;
  for (Node *user = name->parent;; user = user->parent) {
    if (user->kind == CXCursor_ArraySubscriptExpr && without_wrappers(CHILD(user, 0)) == object) {
      object = user;
    } else if (user->kind != CXCursor_ParenExpr && !is_implicit_cast(user)) {
      return object;
    }
  }
}

static Node *user_of(const Node *node) {
  Node *user = node->parent;
  return user->kind == CXCursor_ParenExpr || is_implicit_cast(user) ? user_of(user) : user;
}

static bool calls_one_of(const Node *call, const char *names) {
  const Node *callee = call->kind == CXCursor_CallExpr ? named_callee(call) : NULL;
  CXString name = clang_getCursorSpelling(callee ? callee->cursor : clang_getNullCursor());
  bool found = callee && is_one_of(clang_getCString(name), names);
  clang_disposeString(name);
  return found;
}

static bool combines_by(const Node *user, const Node *operand, char operation) {
  bool is_first = user->children.count && without_wrappers(CHILD(user, 0)) == operand;
  switch (binary_operator(user)) {
  case CXBinaryOperator_Add:
  case CXBinaryOperator_AddAssign:
    return operation == '+';
  case CXBinaryOperator_Sub:
  case CXBinaryOperator_SubAssign:
    return operation == '+' && is_first;
  case CXBinaryOperator_And:
  case CXBinaryOperator_Or:
  case CXBinaryOperator_Xor:
  case CXBinaryOperator_LAnd:
  case CXBinaryOperator_LOr:
  case CXBinaryOperator_AndAssign:
  case CXBinaryOperator_OrAssign:
  case CXBinaryOperator_XorAssign:
    return operation == '&';
  case CXBinaryOperator_Mul:
  case CXBinaryOperator_MulAssign:
    return operation == '*';
  case CXBinaryOperator_Div:
  case CXBinaryOperator_DivAssign:
    return operation == '*' && is_first;
  default:
    return operation == '+' && calls_one_of(user, "fma fmaf fmal") &&
           without_wrappers(last_child(user)) == operand;
  }
}

bool is_step(const Node *node) {
  return unary_operator(node) >= CXUnaryOperator_PostInc &&
         unary_operator(node) <= CXUnaryOperator_PreDec;
}

Node *target_of(const Node *node) {
  enum CXBinaryOperatorKind kind = binary_operator(node);
  bool changes =
      (kind >= CXBinaryOperator_Assign && kind <= CXBinaryOperator_OrAssign) || is_step(node);
  return changes ? CHILD(node, 0) : NULL;
}

static bool is_discarded(const Node *node) {
  const Node *user = user_of(node);
  if (binary_operator(user) == CXBinaryOperator_Comma) {
    return without_wrappers(CHILD(user, 0)) == node || is_discarded(user);
  }
  bool has_test = user->kind >= CXCursor_IfStmt && user->kind <= CXCursor_ForStmt;
  size_t test = user->kind == CXCursor_ForStmt || user->kind == CXCursor_DoStmt;
  return clang_isStatement(user->kind) && user->kind != CXCursor_ReturnStmt &&
         !(has_test && user->children.count > test && without_wrappers(CHILD(user, test)) == node);
}

static bool has_operand(Node *node, CXCursor variable) {
  node = without_wrappers(node);
  bool found = false;
  EACH (index, node->children) {
    found |= names_variable(CHILD(node, index), variable);
  }
  return found;
}

static bool orders_by(Node *test, CXCursor variable) {
  enum CXBinaryOperatorKind kind = binary_operator(without_wrappers(test));
  return kind >= CXBinaryOperator_LT && kind <= CXBinaryOperator_GE && has_operand(test, variable);
}

bool keeps_extreme(Node *node) {
  Node *store = node->kind == CXCursor_IfStmt && node->children.count == 2 ? CHILD(node, 1) : node;
  while (store != node && store->kind == CXCursor_CompoundStmt && store->children.count == 1) {
    store = CHILD(store, 0);
  }
  store = without_wrappers(store);
  if (binary_operator(store) != CXBinaryOperator_Assign || !is_discarded(store)) {
    return false;
  }
  CXCursor variable = clang_getCursorReferenced(without_wrappers(CHILD(store, 0))->cursor);
  Node *value = without_wrappers(CHILD(store, 1));
  return node->kind == CXCursor_IfStmt ? orders_by(CHILD(node, 0), variable)
         : value->kind == CXCursor_ConditionalOperator
             ? orders_by(CHILD(value, 0), variable) && has_operand(value, variable)
             : calls_one_of(value, "fmax fmaxf fmaxl fmin fminf fminl") &&
                   has_operand(value, variable);
}

static bool is_in_extreme(Arena *arena, Node *name, CXCursor variable) {
  for (Node *node = name; node; node = node->parent) {
    if (keeps_extreme(node)) {
      return uses_within(arena, node->kind == CXCursor_IfStmt ? CHILD(node, 1) : CHILD(node, 0),
                         variable)
          .count;
    }
  }
  return false;
}

// As in `s += e`, `s++` and `s = a + s + b`.
static bool is_update(Arena *arena, Node *name, CXCursor variable, char operation) {
  Node *operand = whole_object(name);
  Node *user = user_of(operand);
  bool is_target = user->children.count && without_wrappers(CHILD(user, 0)) == operand;
  if (user->kind == CXCursor_CompoundAssignOperator || is_step(user)) {
    return is_target && is_discarded(user) &&
           (is_step(user) ? operation == '+' : combines_by(user, operand, operation));
  }
  while (user->kind != CXCursor_CompoundAssignOperator && combines_by(user, operand, operation)) {
    operand = user;
    user = user_of(user);
  }
  // A flag may simply be set.
  size_t reads = binary_operator(user) == CXBinaryOperator_Assign
                     ? uses_within(arena, CHILD(user, 1), variable).count
                     : 2;
  return (reads == 1 || (!reads && operation == '&')) && is_discarded(user) &&
         uses_within(arena, CHILD(user, 0), variable).count == 1;
}

Node *find_other_use(Arena *arena, Node *node, CXCursor variable, char operation) {
  NodeList uses = uses_within(arena, node, variable);
  EACH (index, uses) {
    if (operation == 'm' ? !is_in_extreme(arena, uses.items[index], variable)
                         : !is_update(arena, uses.items[index], variable, operation)) {
      return uses.items[index];
    }
  }
  return NULL;
}

Node *base_of(Node *object) {
  object = without_wrappers(object);
  enum CXUnaryOperatorKind unary = unary_operator(object);
  bool is_part = object->kind == CXCursor_ArraySubscriptExpr ||
                 object->kind == CXCursor_MemberRefExpr || unary == CXUnaryOperator_Deref ||
                 unary == CXUnaryOperator_AddrOf ||
                 (binary_operator(object) == CXBinaryOperator_Add &&
                  canonical_type_of(object->cursor).kind == CXType_Pointer);
  return object->kind == CXCursor_CStyleCastExpr ? base_of(last_child(object))
         : is_part && object->children.count     ? base_of(CHILD(object, 0))
                                                 : object;
}

static bool fills_first(Frontend *frontend, Node *work, CXCursor variable, int depth) {
  enum { DEEPEST_CALL = 8 };
  NodeList uses = uses_within(frontend->arena, work, variable);
  if (!uses.count) {
    return true;
  }
  Node *object = uses.items[0];
  while (object != work && base_of(object->parent) == uses.items[0]) {
    object = object->parent;
  }
  Node *user = object->parent;
  for (const Node *node = object; node != work; node = node->parent) {
    enum CXCursorKind kind = node->parent->kind;
    if (kind == CXCursor_IfStmt || kind == CXCursor_SwitchStmt ||
        kind == CXCursor_ConditionalOperator) {
      return false;
    }
  }
  if (binary_operator(user) == CXBinaryOperator_Assign) {
    return CHILD(user, 0) == object &&
           !uses_within(frontend->arena, CHILD(user, 1), variable).count;
  }
  const Node *name = user->kind == CXCursor_CallExpr ? named_callee(user) : NULL;
  if (!name || depth == DEEPEST_CALL) {
    return false;
  }
  unsigned position = 0;
  while (position + 2 < user->children.count && CHILD(user, position + 1) != object) {
    position++;
  }
  Symbol *callee = symbol_of(frontend, clang_getCursorReferenced(name->cursor));
  CXCursor parameter = clang_Cursor_getArgument(callee->cursor, position);
  return callee->is_defined && tree_of(frontend, callee) && !clang_Cursor_isNull(parameter)
             ? fills_first(frontend, callee->tree, parameter, depth + 1)
             : !position && is_one_of(callee->name, "memset memcpy memmove");
}

bool is_filled_first(Frontend *frontend, Node *work, CXCursor variable) {
  return fills_first(frontend, work, variable, 0);
}
