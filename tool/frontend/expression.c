// Lowers expressions, each side effect once and in the order of the build's compiler.
#include <string.h>

#include "tool/frontend/lowering.h"

static Opcode opcode_of(enum CXBinaryOperatorKind kind) {
  static const Opcode opcodes[] = {
      [CXBinaryOperator_Mul] = OP_MULTIPLY,    [CXBinaryOperator_MulAssign] = OP_MULTIPLY,
      [CXBinaryOperator_Div] = OP_DIVIDE,      [CXBinaryOperator_DivAssign] = OP_DIVIDE,
      [CXBinaryOperator_Rem] = OP_REMAINDER,   [CXBinaryOperator_RemAssign] = OP_REMAINDER,
      [CXBinaryOperator_Add] = OP_ADD,         [CXBinaryOperator_AddAssign] = OP_ADD,
      [CXBinaryOperator_Sub] = OP_SUBTRACT,    [CXBinaryOperator_SubAssign] = OP_SUBTRACT,
      [CXBinaryOperator_Shl] = OP_SHIFT_LEFT,  [CXBinaryOperator_ShlAssign] = OP_SHIFT_LEFT,
      [CXBinaryOperator_Shr] = OP_SHIFT_RIGHT, [CXBinaryOperator_ShrAssign] = OP_SHIFT_RIGHT,
      [CXBinaryOperator_And] = OP_AND,         [CXBinaryOperator_AndAssign] = OP_AND,
      [CXBinaryOperator_Xor] = OP_XOR,         [CXBinaryOperator_XorAssign] = OP_XOR,
      [CXBinaryOperator_Or] = OP_OR,           [CXBinaryOperator_OrAssign] = OP_OR,
      [CXBinaryOperator_LT] = OP_LESS,         [CXBinaryOperator_LE] = OP_LESS_EQUAL,
      [CXBinaryOperator_GT] = OP_GREATER,      [CXBinaryOperator_GE] = OP_GREATER_EQUAL,
      [CXBinaryOperator_EQ] = OP_EQUAL,        [CXBinaryOperator_NE] = OP_NOT_EQUAL};
  return opcodes[kind];
}

Node *transparent_child(Lowering *lowering, Node *node) {
  int64_t choice;
  switch (node->kind) {
  case CXCursor_ParenExpr:
    return CHILD(node, 0);
  case CXCursor_UnaryOperator:
    return unary_operator(node) == CXUnaryOperator_Extension ? CHILD(node, 0) : NULL;
  case CXCursor_GenericSelectionExpr:
    return generic_choice(lowering, node);
  case CXCursor_UnexposedExpr:
    if (node->children.count == 1 && CHILD(node, 0)->kind == CXCursor_StringLiteral &&
        is_array_type(canonical_type_of(node->cursor))) {
      return CHILD(node, 0); // __func__
    }
    return node->children.count == 3 &&
                   !strcmp(first_token(lowering->arena, node->cursor), "__builtin_choose_expr") &&
                   evaluate_integer(CHILD(node, 0), &choice)
               ? CHILD(node, choice ? 1 : 2)
               : NULL;
  default:
    return NULL;
  }
}

static Operand lower_expression(Lowering *lowering, Node *node);

// Comparisons and logic give a bool here, which `lower_value` widens to C's int.
static Operand lower_unwidened(Lowering *lowering, Node *node) {
  Location outer = move_to(lowering, node);
  Operand operand = wrap_as_bit_field(lowering, node, lower_expression(lowering, node));
  lowering->builder.location = outer;
  return operand;
}

Operand lower_value(Lowering *lowering, Node *node) {
  Operand operand = lower_unwidened(lowering, node);
  return operand.type == &type_bool ? convert(lowering, operand, type_of(lowering, node)) : operand;
}

Value *lower_condition(Lowering *lowering, Node *node) {
  Location outer = move_to(lowering, node);
  Value *truth = truth_of(lowering, lower_unwidened(lowering, node));
  lowering->builder.location = outer;
  return truth;
}

static Value *lower_logic(Lowering *lowering, Node *node, bool is_or) {
  Builder *builder = &lowering->builder;
  Value *left = lower_condition(lowering, CHILD(node, 0));
  if (left->kind == VALUE_INTEGER) {
    return left->integer == is_or ? left : lower_condition(lowering, CHILD(node, 1));
  }
  Region *outer = builder->region;
  Instruction *branch = build_if(builder, left);
  builder->region = branch->regions[is_or];
  Value *right = lower_condition(lowering, CHILD(node, 1));
  builder->region = outer;
  Value *known = build_number(builder, &type_bool, is_or);
  return if_add_result(lowering->module, branch, is_or ? known : right, is_or ? right : known);
}

// Libclang's type for a choice between pointers may be an array's, or lack its lengths.
static const Type *choice_type(Lowering *lowering, const Node *node, const Operand arms[2]) {
  const Type *type = type_of(lowering, node);
  if (type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION) {
    type = pointer_to(lowering, type->kind == TYPE_ARRAY ? type->element : type);
  }
  for (int index = 0; index < 2; index++) {
    if (type_canonical(arms[index].type) == type_canonical(type)) {
      return arms[index].type;
    }
  }
  return type;
}

static Operand join_arms(Lowering *lowering, Instruction *branch, const Type *type,
                         Operand arms[2]) {
  Place record = type->kind == TYPE_RECORD ? new_variable(lowering, type, "choice") : (Place){0};
  for (int index = 0; index < 2; index++) {
    lowering->builder.region = branch->regions[index];
    arms[index] = record.address ? store_place(lowering, record, arms[index])
                                 : convert(lowering, arms[index], type);
  }
  lowering->builder.region = branch->parent;
  Operand result = {.type = type, .value = record.address};
  if (!record.address && arms[0].value) {
    result.value = if_add_result(lowering->module, branch, arms[0].value, arms[1].value);
  }
  if (arms[0].imaginary) {
    result.imaginary =
        if_add_result(lowering->module, branch, arms[0].imaginary, arms[1].imaginary);
  }
  return result;
}

// Also GNU's `a ?: b`, which has four children.
static Operand lower_choice(Lowering *lowering, Node *node) {
  bool reuses_test = node->children.count == 4;
  Operand arms[2];
  arms[0] = reuses_test ? lower_value(lowering, CHILD(node, 0))
                        : scalar(lower_condition(lowering, CHILD(node, 0)));
  Value *condition = truth_of(lowering, arms[0]);
  if (condition->kind == VALUE_INTEGER) {
    if (!condition->integer || !reuses_test) {
      arms[0] = lower_value(lowering, condition->integer ? CHILD(node, 1) : last_child(node));
    }
    arms[1] = arms[0];
    return convert(lowering, arms[0], choice_type(lowering, node, arms));
  }
  Instruction *branch = build_if(&lowering->builder, condition);
  for (int index = reuses_test; index < 2; index++) {
    lowering->builder.region = branch->regions[index];
    arms[index] = lower_value(lowering, index ? last_child(node) : CHILD(node, 1));
  }
  return join_arms(lowering, branch, choice_type(lowering, node, arms), arms);
}

static const Type *promoted(Place place) {
  bool is_narrow = place.bit_field ? place.bit_field->bit_width < 8 * type_int.size
                                   : place.type->size < type_int.size;
  return is_narrow ? &type_int : place.type;
}

static Operand update_atomically(Lowering *lowering, Place place, Opcode opcode, Operand right,
                                 bool gives_old) {
  const char *verb = opcode == OP_ADD        ? "add"
                     : opcode == OP_SUBTRACT ? "sub"
                                             : opcode_table[opcode].name;
  OperandList arguments = {0};
  APPEND(lowering->arena, arguments, place_address(lowering, place));
  APPEND(lowering->arena, arguments, convert(lowering, right, place.type));
  APPEND(lowering->arena, arguments,
         scalar(build_number(&lowering->builder, &type_int, __ATOMIC_SEQ_CST)));
  const char *name = gives_old ? arena_format(lowering->arena, "__atomic_fetch_%s", verb)
                               : arena_format(lowering->arena, "__atomic_%s_fetch", verb);
  return call_verbatim(lowering, name, arguments, place.type);
}

// Clang has converted a real right operand to the type in which the operation is done.
static Operand update(Lowering *lowering, const Node *node, Place place, Opcode opcode,
                      Operand right, bool gives_old) {
  if (place.is_atomic && place.type->kind == TYPE_INTEGER && right.type->kind == TYPE_INTEGER &&
      (opcode_has(opcode, TRAIT_ADDS) || opcode == OP_AND || opcode == OP_OR || opcode == OP_XOR)) {
    return update_atomically(lowering, place, opcode, right, gives_old);
  }
  Operand old = load_place(lowering, place);
  Operand left = old;
  if (place.type->kind <= TYPE_FLOAT && !right.imaginary) {
    bool shifts = opcode == OP_SHIFT_LEFT || opcode == OP_SHIFT_RIGHT;
    left = convert(lowering, old, shifts ? promoted(place) : right.type);
  }
  Operand stored =
      store_place(lowering, place, apply_source_operator(lowering, node, opcode, left, right));
  return gives_old ? old : stored;
}

static Operand lower_binary(Lowering *lowering, Node *node) {
  enum CXBinaryOperatorKind kind = binary_operator(node);
  if (kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr) {
    return scalar(lower_logic(lowering, node, kind == CXBinaryOperator_LOr));
  }
  if (kind == CXBinaryOperator_Assign) {
    return lower_assignment(lowering, node);
  }
  if (kind == CXBinaryOperator_Comma) {
    lower_value(lowering, CHILD(node, 0));
    return lower_value(lowering, CHILD(node, 1));
  }
  if (node->kind == CXCursor_CompoundAssignOperator) {
    // The right side goes first, as in GCC and Clang: a call in it may change the left.
    Operand right = lower_value(lowering, CHILD(node, 1));
    return update(lowering, node, lower_place(lowering, CHILD(node, 0)), opcode_of(kind), right,
                  false);
  }
  const Operand *operands = lower_operands(lowering, node).items;
  return apply_source_operator(lowering, node, opcode_of(kind), operands[0], operands[1]);
}

static Operand lower_step(Lowering *lowering, Node *node, enum CXUnaryOperatorKind kind) {
  Place place = lower_place(lowering, CHILD(node, 0));
  bool adds = kind == CXUnaryOperator_PreInc || kind == CXUnaryOperator_PostInc;
  bool is_pointer = place.type->kind == TYPE_POINTER;
  const Type *type = place.type->kind <= TYPE_FLOAT ? promoted(place) : &type_int;
  Value *step = build_number(&lowering->builder, type, is_pointer && !adds ? -1 : 1);
  return update(lowering, node, place, adds || is_pointer ? OP_ADD : OP_SUBTRACT, scalar(step),
                kind == CXUnaryOperator_PostInc || kind == CXUnaryOperator_PostDec);
}

static Operand lower_unary(Lowering *lowering, Node *node) {
  Builder *builder = &lowering->builder;
  enum CXUnaryOperatorKind kind = unary_operator(node);
  switch (kind) {
  case CXUnaryOperator_PreInc:
  case CXUnaryOperator_PreDec:
  case CXUnaryOperator_PostInc:
  case CXUnaryOperator_PostDec:
    return lower_step(lowering, node, kind);
  case CXUnaryOperator_AddrOf:
    return place_address(lowering, lower_place(lowering, CHILD(node, 0)));
  case CXUnaryOperator_Deref:
    return load_place(lowering, lower_place(lowering, node));
  case CXUnaryOperator_LNot:
    return scalar(build_unary(builder, OP_NOT, lower_condition(lowering, CHILD(node, 0))));
  default:
    break;
  }
  Operand operand = lower_value(lowering, CHILD(node, 0));
  if (kind == CXUnaryOperator_Real) {
    return scalar(operand.value);
  }
  if (kind == CXUnaryOperator_Imag) {
    return operand.imaginary ? scalar(operand.imaginary) : zero_of(lowering, operand.type);
  }
  if (kind == CXUnaryOperator_Minus || (kind == CXUnaryOperator_Not && !operand.imaginary)) {
    operand.value =
        build_unary(builder, kind == CXUnaryOperator_Minus ? OP_NEGATE : OP_NOT, operand.value);
  }
  if (kind != CXUnaryOperator_Plus && operand.imaginary) { // GNU's ~ conjugates.
    operand.imaginary = build_unary(builder, OP_NEGATE, operand.imaginary);
  }
  return operand;
}

static Operand lower_implicit_cast(Lowering *lowering, Node *node) {
  Operand operand = lower_value(lowering, CHILD(node, 0));
  const Type *type = type_of(lowering, node);
  // Libclang shows a parameter that was written as an array or a function with that type.
  bool is_undecayed = type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION;
  return is_undecayed || type_canonical(type) == type_canonical(operand.type)
             ? operand
             : convert(lowering, operand, type);
}

static Operand lower_cast(Lowering *lowering, Node *node) {
  const Type *type = lower_written_type(lowering, node, clang_getCursorType(node->cursor));
  Operand operand = lower_value(lowering, last_child(node));
  if (!type->is_union || operand.type == type) {
    return convert(lowering, operand, type);
  }
  Place whole = new_variable(lowering, type, "literal");
  const MemberList *members = members_of(lowering->frontend, type);
  EACH (index, *members) {
    if (members->items[index].type == operand.type) {
      store_place(lowering, member_place(lowering, whole, &members->items[index]), operand);
      break;
    }
  }
  return load_place(lowering, whole);
}

static Operand lower_name(Lowering *lowering, Node *node) {
  return clang_getCursorReferenced(node->cursor).kind == CXCursor_EnumConstantDecl
             ? lower_number(lowering, node)
             : load_place(lowering, lower_place(lowering, node));
}

static bool is_short_choice(const Node *node) {
  return node->children.count == 4 &&
         clang_equalRanges(clang_getCursorExtent(CHILD(node, 0)->cursor),
                           clang_getCursorExtent(CHILD(node, 2)->cursor));
}

static Operand lower_expression(Lowering *lowering, Node *node) {
  Node *inner = transparent_child(lowering, node);
  if (inner) {
    return lower_unwidened(lowering, inner);
  }
  switch (node->kind) {
  case CXCursor_IntegerLiteral:
  case CXCursor_CharacterLiteral:
  case CXCursor_FloatingLiteral:
  case CXCursor_ImaginaryLiteral:
  case CXCursor_CXXBoolLiteralExpr:
    return lower_number(lowering, node);
  case CXCursor_CXXNullPtrLiteralExpr:
    return zero_of(lowering, type_of(lowering, node));
  case CXCursor_DeclRefExpr:
    return lower_name(lowering, node);
  case CXCursor_MemberRefExpr:
  case CXCursor_ArraySubscriptExpr:
  case CXCursor_StringLiteral:
  case CXCursor_CompoundLiteralExpr:
    return load_place(lowering, lower_place(lowering, node));
  case CXCursor_UnaryOperator:
    return lower_unary(lowering, node);
  case CXCursor_BinaryOperator:
  case CXCursor_CompoundAssignOperator:
    return lower_binary(lowering, node);
  case CXCursor_ConditionalOperator:
    return lower_choice(lowering, node);
  case CXCursor_CStyleCastExpr:
    return lower_cast(lowering, node);
  case CXCursor_CallExpr:
    return lower_call(lowering, node);
  case CXCursor_UnaryExpr:
    return lower_sizeof(lowering, node);
  case CXCursor_StmtExpr:
    return lower_statement_expression(lowering, node);
  case CXCursor_AddrLabelExpr:
    return lower_label_address(lowering, node);
  case CXCursor_UnexposedExpr:
    return is_implicit_cast(node)  ? lower_implicit_cast(lowering, node)
           : is_short_choice(node) ? lower_choice(lowering, node)
                                   : lower_unexposed(lowering, node);
  case CXCursor_GenericSelectionExpr:
    return refuse_construct(lowering, node, "which arm this _Generic chooses",
                            "write the chosen expression in its place");
  default:
    return refuse_construct(lowering, node, "this kind of expression", NULL);
  }
}
