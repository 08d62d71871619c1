// C leaves open which operand goes first, and with calls among them that decides the result, as in
// `gauss(random(), random())`. This follows the build's compiler, as experiment shows it to behave.
//
// Clang goes from left to right. So does GCC, but on x86 it takes arguments from the right, and its
// simplifier exchanges operands before they are ever computed.
#include <string.h>

#include "tool/frontend/lowering.h"

typedef enum {
  LEFT_FIRST,
  RIGHT_FIRST,
  PLACE_BETWEEN, // An assignment finds its place just before the last call or load on its right.
  UNFORESEEABLE,
} Sequence;

static bool is_pure_mathematics(Frontend *frontend, const Node *call) {
  const Node *name = named_callee(call);
  Symbol *symbol = name ? symbol_of(frontend, clang_getCursorReferenced(name->cursor)) : NULL;
  if (!symbol || symbol->is_defined || type_kind_of(last_child(call)) == CXType_Pointer) {
    return false;
  }
  const char *header = function_of(frontend, symbol)->header;
  return header ? is_one_of(header, "<math.h> <complex.h> <tgmath.h>")
                : starts_with(symbol->name, "__builtin_");
}

static bool has_call(Frontend *frontend, Node *node) {
  if (!node->is_searched) {
    node->is_searched = true;
    node->has_call = node->kind == CXCursor_CallExpr && !is_pure_mathematics(frontend, node);
    EACH (index, node->children) {
      node->has_call |= has_call(frontend, CHILD(node, index));
    }
  }
  return node->has_call;
}

static bool is_operator(const Node *node, enum CXBinaryOperatorKind first,
                        enum CXBinaryOperatorKind last) {
  return binary_operator(node) >= first && binary_operator(node) <= last;
}

static bool is_minus(const Node *node) {
  return unary_operator(node) == CXUnaryOperator_Minus;
}

static bool is_sum(const Node *node) {
  return is_operator(node, CXBinaryOperator_Add, CXBinaryOperator_Sub);
}

static bool is_product(const Node *node) {
  return is_operator(node, CXBinaryOperator_Mul, CXBinaryOperator_Div);
}

// Through parentheses, and conversions that GCC drops.
static Node *unconverted(Lowering *lowering, Node *node, bool ignores_sign) {
  while (node->kind == CXCursor_ParenExpr || is_implicit_cast(node) ||
         node->kind == CXCursor_CStyleCastExpr) {
    const Type *to = type_canonical(type_of(lowering, node));
    const Type *from = type_canonical(type_of(lowering, last_child(node)));
    bool is_alike =
        to->kind == TYPE_POINTER || (to->kind == TYPE_INTEGER && to->size == from->size &&
                                     (ignores_sign || to->is_signed == from->is_signed));
    if (to != from && (to->kind != from->kind || !is_alike)) {
      break;
    }
    node = last_child(node);
  }
  return node;
}

// Whether the simplifier may find a sign to move in it.
static bool has_minus(Lowering *lowering, Node *node, bool counts_differences) {
  node = without_wrappers(node);
  if (is_minus(node) || (counts_differences && binary_operator(node) == CXBinaryOperator_Sub)) {
    return true;
  }
  bool passes_sign =
      is_product(node) || (counts_differences && is_sum(node)) ||
      node->kind == CXCursor_CStyleCastExpr ||
      (node->kind == CXCursor_CallExpr && is_pure_mathematics(lowering->frontend, node) &&
       !is_one_of(spelling_of(lowering->arena, node->cursor), "sqrt log exp sqrtf logf expf"));
  for (size_t index = 0; passes_sign && index < node->children.count; index++) {
    if (has_minus(lowering, CHILD(node, index), counts_differences)) {
      return true;
    }
  }
  return false;
}

static bool has_unit_factor(Node *node) {
  node = without_wrappers(node);
  if (is_product(node)) {
    return has_unit_factor(CHILD(node, 0)) || has_unit_factor(CHILD(node, 1));
  }
  CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
  CXEvalResultKind kind = result ? clang_EvalResult_getKind(result) : CXEval_UnExposed;
  double factor = kind == CXEval_Int     ? (double)clang_EvalResult_getAsLongLong(result)
                  : kind == CXEval_Float ? clang_EvalResult_getAsDouble(result)
                                         : 0;
  clang_EvalResult_dispose(result);
  return factor == 1 || factor == -1;
}

// What stands before such a comma is moved ahead of the whole expression.
static bool has_comma(Node *node) {
  node = without_wrappers(node);
  bool has = binary_operator(node) == CXBinaryOperator_Comma;
  bool is_arithmetic = is_operator(node, CXBinaryOperator_Mul, CXBinaryOperator_Or) ||
                       node->kind == CXCursor_UnaryOperator ||
                       node->kind == CXCursor_CStyleCastExpr;
  for (size_t index = 0; is_arithmetic && index < node->children.count; index++) {
    has |= has_comma(CHILD(node, index));
  }
  return has;
}

static bool may_be_negated(const Node *node) {
  for (const Node *user = node->parent; user; node = user, user = user->parent) {
    if (is_minus(user) || unary_operator(user) == CXUnaryOperator_Not ||
        (binary_operator(user) == CXBinaryOperator_Sub && node == CHILD(user, 1)) ||
        (is_product(user) && is_minus(without_wrappers(CHILD(user, node == CHILD(user, 0)))))) {
      return true;
    }
    if (!is_sum(user) && !is_product(user) && user->kind != CXCursor_ParenExpr &&
        !is_implicit_cast(user)) {
      break;
    }
  }
  return false;
}

// Integers are regrouped freely, and so are floats under -ffast-math.
static bool may_be_regrouped(Lowering *lowering, Node *node) {
  Node *left = without_wrappers(CHILD(node, 0));
  Node *right = without_wrappers(CHILD(node, 1));
  if (has_minus(lowering, left, true) || has_minus(lowering, right, true)) {
    return true;
  }
  if (is_sum(node)) {
    return (binary_operator(node) == CXBinaryOperator_Sub && may_be_negated(node)) ||
           (is_sum(left) && (is_sum(right) || !has_call(lowering->frontend, left)));
  }
  return is_sum(left) || is_sum(right) || is_product(right) ||
         (is_product(left) && !has_call(lowering->frontend, left));
}

static Sequence gcc_operands(Lowering *lowering, Node *node) {
  Node *left = unconverted(lowering, CHILD(node, 0), true);
  Node *right = CHILD(node, 1);
  enum CXTypeKind first = type_kind_of(CHILD(node, 0)), second = type_kind_of(right);
  if (has_comma(right)) {
    return UNFORESEEABLE;
  }
  if (first == CXType_Pointer || second == CXType_Pointer || first == CXType_Complex ||
      second == CXType_Complex) {
    // An address comes before its offset, and an imaginary part before a real one.
    bool adds = is_sum(node) || node->kind == CXCursor_ArraySubscriptExpr;
    return adds && first <= CXType_LongDouble ? RIGHT_FIRST : LEFT_FIRST;
  }
  if (node->kind == CXCursor_ArraySubscriptExpr) {
    return LEFT_FIRST;
  }
  const SourceFlags *build = source_flags_at(lowering->frontend, node->cursor);
  if ((type_of(lowering, right)->kind != TYPE_FLOAT || build->has_fast_math) &&
      may_be_regrouped(lowering, node)) {
    return UNFORESEEABLE;
  }
  bool is_name = left->kind == CXCursor_DeclRefExpr;
  bool subtracts = binary_operator(node) == CXBinaryOperator_Sub;
  if (is_sum(node) && has_minus(lowering, left, false)) { // -a + b becomes b - a.
    if (!is_minus(left)) {
      return is_product(left) && !has_unit_factor(left) && has_call(lowering->frontend, left)
                 ? LEFT_FIRST
                 : UNFORESEEABLE;
    }
    bool is_plain =
        !has_minus(lowering, CHILD(left, 0), false) && !has_minus(lowering, right, false);
    return !is_plain ? UNFORESEEABLE : subtracts ? LEFT_FIRST : RIGHT_FIRST;
  }
  // Where the operands can change places, a plain variable goes last.
  bool may_become_name = !has_call(lowering->frontend, left) &&
                         ((is_product(left) && has_unit_factor(left)) ||
                          (is_minus(left) && has_minus(lowering, right, false)));
  if (may_become_name || (is_name && is_sum(node) && has_minus(lowering, right, false))) {
    return UNFORESEEABLE;
  }
  return is_name && !subtracts && !is_operator(node, CXBinaryOperator_Div, CXBinaryOperator_Rem) &&
                 !is_operator(node, CXBinaryOperator_Shl, CXBinaryOperator_Shr)
             ? RIGHT_FIRST
             : LEFT_FIRST;
}

static Sequence gcc_arguments(Lowering *lowering, const Node *call, CompilerKind compiler) {
  const char *name = spelling_of(lowering->arena, call->cursor);
  // These are operators in all but name.
  if (starts_with(name, "__builtin_is") || !strcmp(name, "__builtin_complex")) {
    return starts_with(name, "__builtin_is") ? LEFT_FIRST : RIGHT_FIRST;
  }
  return compiler == COMPILER_GCC_X86 ? RIGHT_FIRST : LEFT_FIRST;
}

// The call or load that GCC would store from directly, or null.
static Node *assigned_source(Lowering *lowering, Node *assignment) {
  Node *right = unconverted(lowering, CHILD(assignment, 1), false);
  if (right->kind == CXCursor_CallExpr) {
    return is_pure_mathematics(lowering->frontend, right) ? NULL : right;
  }
  bool is_object = right->kind == CXCursor_DeclRefExpr
                       ? clang_getCursorReferenced(right->cursor).kind != CXCursor_EnumConstantDecl
                       : right->kind == CXCursor_MemberRefExpr ||
                             right->kind == CXCursor_ArraySubscriptExpr ||
                             unary_operator(right) == CXUnaryOperator_Deref;
  return is_object ? right : NULL;
}

static Sequence sequence_of(Lowering *lowering, Node *node, CompilerKind compiler) {
  if (binary_operator(node) == CXBinaryOperator_Assign) {
    if (compiler == COMPILER_CLANG) {
      return type_kind_of(node) == CXType_Record ? LEFT_FIRST : RIGHT_FIRST;
    }
    Node *right = without_wrappers(CHILD(node, 1));
    if (binary_operator(right) == CXBinaryOperator_Comma ||
        (is_product(right) && has_unit_factor(right))) {
      return UNFORESEEABLE;
    }
    return assigned_source(lowering, node) ? PLACE_BETWEEN : RIGHT_FIRST;
  }
  if (compiler == COMPILER_CLANG) {
    return LEFT_FIRST;
  }
  return node->kind == CXCursor_CallExpr ? gcc_arguments(lowering, node, compiler)
                                         : gcc_operands(lowering, node);
}

// Returns the build's sequence. Sets `*race` if another is possible.
static Sequence choose_sequence(Lowering *lowering, Node *node, Race **race) {
  Sequence own =
      sequence_of(lowering, node, source_flags_at(lowering->frontend, node->cursor)->compiler);
  unsigned others = 0;
  for (CompilerKind compiler = 0; compiler < COMPILER_COUNT; compiler++) {
    others |= (unsigned)(sequence_of(lowering, node, compiler) != own) << compiler;
  }
  if (others) {
    *race = NEW(lowering->arena, Race);
    **race = (Race){.location = lowering->builder.location,
                    .others = others,
                    .is_unforeseeable = own == UNFORESEEABLE,
                    .seen = {.arena = lowering->arena}};
    APPEND(lowering->arena, lowering->symbol->races, *race);
  }
  return own;
}

static Instruction *last_built(const Lowering *lowering) {
  const Builder *builder = &lowering->builder;
  return builder->before ? builder->before->previous : builder->region->last;
}

// Makes one side of the race from what has been built since `mark`, and is in no other.
static void add_side(Lowering *lowering, Race *race, const Instruction *mark) {
  if (!race) {
    return;
  }
  const Builder *builder = &lowering->builder;
  InstructionList side = {0};
  for (Instruction *next = mark ? mark->next : builder->region->first;
       next && next != builder->before; next = walk_next(next, builder->region)) {
    if (map_add(&race->seen, next)) {
      APPEND(lowering->arena, side, next);
    }
  }
  APPEND(lowering->arena, race->sides, side);
}

static void find_target(Lowering *lowering, Assignment *assignment) {
  if (!assignment->place.address) {
    const Instruction *mark = last_built(lowering);
    assignment->place = lower_place(lowering, assignment->target);
    add_side(lowering, assignment->race, mark);
  }
}

OperandList lower_operands(Lowering *lowering, Node *node) {
  size_t first = node->kind == CXCursor_CallExpr, count = node->children.count - first;
  bool has_calls = false;
  for (size_t index = first; count > 1 && index < node->children.count; index++) {
    has_calls |= has_call(lowering->frontend, CHILD(node, index));
  }
  Race *race = NULL;
  bool is_reversed = has_calls && choose_sequence(lowering, node, &race) == RIGHT_FIRST;
  OperandList operands = {NEW_ARRAY(lowering->arena, Operand, count), count, count};
  for (size_t step = 0; step < count; step++) {
    size_t index = is_reversed ? count - 1 - step : step;
    const Instruction *mark = last_built(lowering);
    operands.items[index] = lower_value(lowering, CHILD(node, first + index));
    add_side(lowering, race, mark);
  }
  if (lowering->assignment && lowering->assignment->call == node) {
    find_target(lowering, lowering->assignment);
  }
  return operands;
}

Operand lower_assignment(Lowering *lowering, Node *node) {
  Assignment assignment = {.target = CHILD(node, 0)};
  Sequence sequence = without_wrappers(assignment.target)->kind != CXCursor_DeclRefExpr &&
                              has_call(lowering->frontend, node)
                          ? choose_sequence(lowering, node, &assignment.race)
                          : RIGHT_FIRST;
  Node *source = sequence == PLACE_BETWEEN ? assigned_source(lowering, node) : NULL;
  if (sequence == LEFT_FIRST) {
    find_target(lowering, &assignment);
  }
  const Instruction *mark = last_built(lowering);
  Operand right;
  if (source && source->kind != CXCursor_CallExpr) {
    Place place = lower_place(lowering, source);
    find_target(lowering, &assignment);
    right = load_place(lowering, place);
  } else {
    Assignment *outer = lowering->assignment;
    assignment.call = source;
    lowering->assignment = &assignment;
    right = lower_value(lowering, CHILD(node, 1));
    lowering->assignment = outer;
  }
  add_side(lowering, assignment.race, mark);
  find_target(lowering, &assignment);
  return store_place(lowering, assignment.place, right);
}
