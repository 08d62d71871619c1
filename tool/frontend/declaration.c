// Local declarations, and the lengths of variable-length arrays.
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/lowering.h"

static const Type *array_of(Lowering *lowering, const Type *element, Node *size) {
  Value *length = convert(lowering, lower_value(lowering, size), &type_long).value;
  return value_is_constant(length) && !is_variable_array(element)
             ? type_array(&lowering->module->types, element, (size_t)length->integer)
             : variable_array(lowering->frontend, element, length, NULL);
}

// Takes the outermost length from the end of `sizes`, as libclang lists the innermost first.
static const Type *bind_lengths(Lowering *lowering, CXType type, NodeList sizes) {
  if (!is_variably_modified(type)) {
    return convert_type(lowering->frontend, type);
  }
  const Type *known = NULL;
  Node *last = sizes.count ? sizes.items[sizes.count - 1] : NULL;
  switch (type.kind) {
  case CXType_Elaborated:
    return bind_lengths(lowering, clang_Type_getNamedType(type), sizes);
  case CXType_Typedef:
    known = map_get(&lowering->typedefs,
                    cursor_key(&lowering->frontend->keys, clang_getTypeDeclaration(type)));
    break;
  case CXType_Pointer:
    return pointer_to(lowering, bind_lengths(lowering, clang_getPointeeType(type), sizes));
  case CXType_IncompleteArray:
    return variable_array(lowering->frontend,
                          bind_lengths(lowering, clang_getArrayElementType(type), sizes), NULL,
                          NULL);
  case CXType_ConstantArray:
  case CXType_VariableArray:
    if (last) {
      sizes.count--;
      known =
          array_of(lowering, bind_lengths(lowering, clang_getArrayElementType(type), sizes), last);
    }
    break;
  default: // typeof
    known = last ? lower_place(lowering, last).type : NULL;
  }
  return known ? known : convert_type(lowering->frontend, type);
}

const Type *lower_written_type(Lowering *lowering, Node *node, CXType type) {
  NodeList sizes = expression_children(lowering->arena, node);
  sizes.count -= clang_isExpression(node->kind) || initializer_of(node);
  if (node->kind != CXCursor_ParmDecl) {
    return is_variably_modified(type) ? bind_lengths(lowering, type, sizes)
                                      : type_of(lowering, node);
  }
  // A parameter's outermost length is only a comment, and need not be computed.
  CXType bare = without_sugar(type);
  if (is_array_type(bare)) {
    sizes.count -= sizes.count && bare.kind != CXType_IncompleteArray;
    return pointer_to(lowering, bind_lengths(lowering, clang_getArrayElementType(bare), sizes));
  }
  const Type *written = bind_lengths(lowering, type, sizes);
  return written->kind == TYPE_FUNCTION ? pointer_to(lowering, written) : written;
}

// The size of the type that `text` names ahead of its first bracket; 0 if that is not known.
static size_t keyword_size(const Frontend *frontend, const char *text) {
  const char *words = arena_format(frontend->arena, "%.*s", (int)strcspn(text, "["), text);
  size_t parts = strstr(words, "_Complex") ? 2 : 1;
  if (strchr(words, '*')) {
    return type_address.size;
  }
  const Type *const types[] = {&type_long_double, &type_double, &type_float, &type_long_long,
                               &type_narrow_long, &type_short,  &type_char,  &type_int128,
                               &type_bool,        &type_int};
  for (size_t index = 0; index < sizeof types / sizeof *types; index++) {
    if (strstr(words, types[index]->name)) {
      return types[index] == &type_narrow_long ? frontend->target.long_size
                                               : parts * types[index]->size;
    }
  }
  return 0;
}

static const Type *referenced_type(Lowering *lowering, const Node *reference) {
  return bind_lengths(lowering, clang_getCursorType(reference->cursor), (NodeList){0});
}

// Libclang does not give the type in `sizeof(double[n][m])`, only its lengths.
static Operand size_of_written_array(Lowering *lowering, Node *node) {
  StringList parts = printed_parts(lowering, node, ';');
  const char *text = parts.count ? parts.items[0] : "";
  bool is_named =
      CHILD(node, 0)->kind == CXCursor_TypeRef && strcspn(text, "*") > strcspn(text, "[");
  Value *size = is_named ? size_in_bytes(lowering, referenced_type(lowering, CHILD(node, 0)))
                         : constant_integer(lowering->module, &type_unsigned_long,
                                            (int64_t)keyword_size(lowering->frontend, text));
  NodeList lengths = expression_children(lowering->arena, node);
  size_t count = 0;
  for (int depth = 0; *text; text++) {
    count += *text == '[' && !depth;
    depth += (*text == '[') - (*text == ']');
  }
  if (!count || count > lengths.count || value_is_number(size, 0)) {
    return refuse_construct(lowering, node, "the type in this sizeof",
                            "multiply the element's size by the lengths");
  }
  Operand total = scalar(size);
  for (size_t index = 0; index < count; index++) {
    total =
        apply_operator(lowering, OP_MULTIPLY, total, lower_value(lowering, lengths.items[index]));
  }
  return total;
}

Operand lower_sizeof(Lowering *lowering, Node *node) {
  int64_t size;
  if (evaluate_integer(node, &size)) {
    return scalar(constant_integer(lowering->module, type_of(lowering, node), size));
  }
  Node *operand = CHILD(node, 0);
  if (node->children.count == 1 && operand->kind == CXCursor_TypeRef) {
    return scalar(size_in_bytes(lowering, referenced_type(lowering, operand)));
  }
  if (node->children.count == 1 && is_array_type(canonical_type_of(operand->cursor))) {
    return scalar(size_in_bytes(lowering, lower_place(lowering, operand).type));
  }
  return size_of_written_array(lowering, node);
}

// Libclang shows the attribute but not its argument, which is in the printed text if it is plain.
static unsigned requested_alignment(const char *declaration) {
  enum { WIDEST_VECTOR = 64 };
  const char *request = strstr(declaration, "lignas(");
  request = request ? request : strstr(declaration, "ligned(");
  char *end = NULL;
  unsigned long alignment = request ? strtoul(request + strlen("lignas("), &end, 0) : 0;
  return alignment && *end == ')' ? (unsigned)alignment : WIDEST_VECTOR;
}

static void apply_attributes(Lowering *lowering, Node *node, Instruction *local) {
  EACH (index, node->children) {
    enum CXCursorKind kind = CHILD(node, index)->kind;
    const char *text =
        clang_isAttribute(kind) ? printed_text(lowering->arena, node->cursor, false) : "";
    if (kind == CXCursor_AlignedAttr) {
      local->alignment = requested_alignment(text);
    } else if (strstr(text, "cleanup(")) {
      refuse_construct(lowering, node, "the cleanup attribute",
                       "call the function where the variable's scope ends");
    }
  }
}

static void declare_variable(Lowering *lowering, Node *node) {
  Node *initializer = initializer_of(node);
  CXType written = clang_getCursorType(node->cursor);
  // With __auto_type, only the initialiser knows the lengths of what it points to.
  bool is_deduced = written.kind == CXType_Auto && initializer;
  Operand value = is_deduced ? lower_value(lowering, initializer) : (Operand){0};
  const Type *type = is_deduced ? value.type : lower_written_type(lowering, node, written);
  Place *place = NEW(lowering->arena, Place);
  *place = new_variable(lowering, type, spelling_of(lowering->arena, node->cursor));
  apply_attributes(lowering, node, place->address->definition);
  map_put(&lowering->variables, cursor_key(&lowering->frontend->keys, node->cursor), place);
  if (is_deduced) {
    store_place(lowering, *place, value);
  } else if (initializer) {
    initialize_local(lowering, *place, initializer);
  }
}

void lower_declaration(Lowering *lowering, Node *node) {
  move_to(lowering, node);
  if (node->kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclGlobalStorage(node->cursor)) {
    declare_variable(lowering, node);
  } else if (node->kind == CXCursor_TypedefDecl &&
             is_variably_modified(clang_getCursorType(node->cursor))) {
    map_put(&lowering->typedefs, cursor_key(&lowering->frontend->keys, node->cursor),
            lower_written_type(lowering, node, clang_getTypedefDeclUnderlyingType(node->cursor)));
  }
}
