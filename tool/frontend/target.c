// The machine that the program is built for. gadc folds some of its facts into the derivative, such
// as the width of a `long`, and each one that the source relies on becomes an assertion there.
#include <string.h>

#include "ir/files.h"
#include "tool/frontend/lowering.h"

enum { FACT_COUNT = 13 };

typedef struct {
  long long values[FACT_COUNT];
  size_t count;
} Listing;

static enum CXChildVisitResult list_value(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Listing *listing = data;
  if (cursor.kind == CXCursor_EnumConstantDecl && listing->count < FACT_COUNT) {
    listing->values[listing->count++] = clang_getEnumConstantDeclValue(cursor);
  }
  return CXChildVisit_Continue;
}

static void assume_for_unit(Frontend *frontend, const Unit *unit);

void read_target(Frontend *frontend, const Unit *unit) {
  Listing listing = {0};
  for (size_t index = 0; !listing.count && index < unit->declarations.count; index++) {
    CXCursor cursor = unit->declarations.items[index];
    if (!strcmp(spelling_of(frontend->arena, cursor), "__gadc_target")) {
      clang_visitChildren(cursor, list_value, &listing);
    }
  }
  const long long *value = listing.values;
  Platform target = {.pointer_size = (size_t)value[0],
                     .long_size = (size_t)value[1],
                     .char_is_signed = value[2],
                     .int64_alignment = (size_t)value[3],
                     .double_alignment = (size_t)value[4],
                     .long_double_size = (size_t)value[5],
                     .long_double_alignment = (size_t)value[6],
                     .long_double_digits = (int)value[7],
                     .is_little_endian = value[8],
                     .mixed_bit_fields_size = (size_t)value[9],
                     .smallest_enum_size = (size_t)value[10],
                     .wide_char_size = (size_t)value[11],
                     .padded_double_size = (size_t)value[12]};
  if (unit == frontend->units.items[0] && listing.count) {
    frontend->target = target;
    types_use_target(&target);
  } else if (listing.count && (target.pointer_size != frontend->target.pointer_size ||
                               target.long_double_size != frontend->target.long_double_size)) {
    report_error(frontend->diagnostics, ERROR_BUILD_FLAGS, (Location){0},
                 "'%s' is built for another machine than '%s'",
                 take_string(frontend->arena, clang_getTranslationUnitSpelling(unit->parsed)),
                 frontend->options.files.items[0]);
  }
  assume_for_unit(frontend, unit);
}

static void assume(Frontend *frontend, const char *fact, size_t value) {
  const char *text = arena_format(frontend->arena, "%s == %zu", fact, value);
  if (map_add(&frontend->assumed, name_key(&frontend->keys, text))) {
    APPEND(frontend->arena, frontend->module->assumptions, text);
  }
}

static void assume_sign_of_char(Frontend *frontend) {
  assume(frontend, "(CHAR_MIN < 0)", frontend->target.char_is_signed);
}

static void assume_wide_char(Frontend *frontend) {
  assume(frontend, "sizeof(L'a')", frontend->target.wide_char_size);
}

static bool has_fixed_width(const char *typedef_name) {
  return is_one_of(typedef_name + (*typedef_name == 'u'),
                   "int64_t int_least64_t int_fast64_t intmax_t");
}

static bool is_as_wide_as_pointer(const char *typedef_name) {
  return is_one_of(typedef_name, "size_t ptrdiff_t intptr_t uintptr_t");
}

bool has_own_width(const char *typedef_name) {
  return has_fixed_width(typedef_name) || is_as_wide_as_pointer(typedef_name);
}

static void assume_layout(Frontend *frontend, CXType type, bool is_in_memory);

static enum CXVisitorResult assume_member(CXCursor member, CXClientData data) {
  Frontend *frontend = data;
  assume_layout(frontend, clang_getCursorType(member), true);
  if (clang_Cursor_isBitField(member)) {
    assume(frontend, "sizeof(struct { char a : 1; int b : 1; })",
           frontend->target.mixed_bit_fields_size);
  }
  return CXVisit_Continue;
}

static void assume_long_double(Frontend *frontend) {
  assume(frontend, "sizeof(long double)", frontend->target.long_double_size);
  assume(frontend, "LDBL_MANT_DIG", (size_t)frontend->target.long_double_digits);
}

static void assume_builtin(Frontend *frontend, CXType type) {
  if (type.kind == CXType_Long || type.kind == CXType_ULong) {
    assume(frontend, "sizeof(long)", (size_t)clang_Type_getSizeOf(type));
  } else if (type.kind == CXType_LongDouble) {
    assume_long_double(frontend);
  }
}

static void assume_layout(Frontend *frontend, CXType type, bool is_in_memory) {
  CXCursor declaration = clang_getTypeDeclaration(type);
  const char *name = type.kind == CXType_Typedef ? spelling_of(frontend->arena, declaration) : "";
  if (is_as_wide_as_pointer(name)) {
    assume(frontend, "sizeof(size_t)", frontend->target.pointer_size);
  } else if (!strcmp(name, "wchar_t")) {
    assume_wide_char(frontend);
  } else if (is_one_of(name, "float_t double_t")) {
    assume(frontend, "(__FLT_EVAL_METHOD__ == 2)",
           clang_getCanonicalType(type).kind == CXType_LongDouble);
  } else if (type.kind == CXType_Enum && is_in_memory) {
    assume(frontend, "sizeof(enum { gad_smallest_enum })", frontend->target.smallest_enum_size);
  } else if (strstr(name, "va_list")) {
    assume(frontend, "sizeof(__builtin_va_list)", (size_t)clang_Type_getSizeOf(type));
  } else if (type.kind == CXType_Typedef) {
    if (!has_fixed_width(name)) {
      assume_layout(frontend, clang_getTypedefDeclUnderlyingType(declaration), is_in_memory);
    }
  } else if (type.kind == CXType_Elaborated) {
    assume_layout(frontend, clang_Type_getNamedType(type), is_in_memory);
  } else if (type.kind == CXType_Pointer) {
    if (is_in_memory) {
      assume(frontend, "sizeof(void *)", frontend->target.pointer_size);
    }
    assume_layout(frontend, clang_getPointeeType(type), true);
  } else if (is_array_type(type) || type.kind == CXType_Complex) {
    assume_layout(frontend, clang_getElementType(type), true);
  } else if (type.kind == CXType_Record) {
    // The system's own records are not copied, and FILE's members are nobody's concern.
    if (!is_in_system_header(declaration) &&
        map_add(&frontend->assumed, cursor_key(&frontend->keys, declaration))) {
      clang_Type_visitFields(type, assume_member, frontend);
    }
  } else if (type.kind == CXType_Atomic) {
    assume_layout(frontend, clang_Type_getValueType(type), is_in_memory);
  } else {
    assume_builtin(frontend, clang_getCanonicalType(type));
  }
}

static bool is_plain_character(const Node *node) {
  int64_t value = -1;
  return clang_isExpression(node->kind) && evaluate_integer(node, &value) && value >= 0 &&
         value < 0x80;
}

// Comparing a char with a letter gives the same answer whatever its sign.
static bool shows_sign_of_char(const Node *cast) {
  enum CXTypeKind from = canonical_type_of(last_child(cast)->cursor).kind;
  enum CXTypeKind to = canonical_type_of(cast->cursor).kind;
  if ((from != CXType_Char_S && from != CXType_Char_U) || to == from || to <= CXType_UChar ||
      to == CXType_SChar) {
    return false;
  }
  const Node *user = cast->parent;
  enum CXBinaryOperatorKind kind = binary_operator(user);
  return (kind != CXBinaryOperator_EQ && kind != CXBinaryOperator_NE) ||
         !is_plain_character(CHILD(user, CHILD(user, 0) == cast));
}

// Also for _Alignof and offsetof.
static void assume_for_sizeof(Frontend *frontend, const Node *root, const Node *node) {
  assume(frontend, "sizeof(size_t)", frontend->target.pointer_size);
  EACH (index, node->children) {
    CXCursor operand = CHILD(node, index)->cursor;
    assume_layout(frontend, clang_getCursorType(operand), true);
    if (canonical_type_of(operand).kind == CXType_Record) {
      assume(frontend, "sizeof(struct { char a; double b; })", frontend->target.padded_double_size);
    }
  }
  // Libclang does not give the type in `sizeof(long)`.
  if (map_add(&frontend->assumed, &root->children)) {
    const char *text = printed_text(frontend->arena, root->cursor, true);
    for (const char *end; *text; text = end) {
      end = past_token(text);
      if (!starts_with(text, "sizeof(") && !starts_with(text, "_Alignof(")) {
        continue;
      }
      const char *type =
          arena_format(frontend->arena, "%.*s", (int)strcspn(end + 1, ")["), end + 1);
      if (!strcmp(type, "long") || !strcmp(type, "unsigned long")) {
        assume(frontend, "sizeof(long)", frontend->target.long_size);
      } else if (ends_with(type, "long double")) {
        assume_long_double(frontend);
      }
    }
  }
}

void require_little_endian(Lowering *lowering) {
  if (!lowering->frontend->target.is_little_endian) {
    refuse(lowering, ERROR_CONSTRUCT, "use whole members",
           "gadc cannot read bit-fields on a big-endian machine");
  }
  assume(lowering->frontend, "(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__)", 1);
}

static bool is_spelled_after(Frontend *frontend, const Node *node, const char *name) {
  CXFile file;
  unsigned column, offset;
  clang_getSpellingLocation(clang_getCursorLocation(node->cursor), &file, NULL, &column, &offset);
  const SourceFile *source = file ? map_get(&frontend->sources, file) : NULL;
  return source && source->text &&
         memmem(source->text + offset - (column - 1), column - 1, name, strlen(name));
}

static void assume_for_integer(Frontend *frontend, const Node *node) {
  int64_t value = 0;
  // One that needs 64 bits has them on any machine.
  if (evaluate_integer(node, &value) && (uint64_t)value <= UINT32_MAX) {
    assume_layout(frontend, clang_getCursorType(node->cursor), false);
  }
  if ((value == INT16_MAX || value == INT32_MAX) && is_spelled_after(frontend, node, "RAND_MAX")) {
    assume(frontend, "RAND_MAX", (size_t)value);
  }
}

// GCC's -fsingle-precision-constant would change a number that no float holds, or its size.
static void assume_for_floating(Frontend *frontend, const Node *node) {
  assume_layout(frontend, clang_getCursorType(node->cursor), false);
  if (type_kind_of(node) != CXType_Double ||
      source_flags_at(frontend, node->cursor)->has_single_constants) {
    return;
  }
  const Node *user = node->parent;
  while (clang_isExpression(user->kind) && user->kind != CXCursor_UnaryExpr) {
    user = user->parent;
  }
  CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
  double value = result ? clang_EvalResult_getAsDouble(result) : 0;
  clang_EvalResult_dispose(result);
  if (user->kind == CXCursor_UnaryExpr || (float)value != value) {
    assume(frontend, "sizeof(1.0)", sizeof(double));
  }
}

static void assume_for_node(Frontend *frontend, const Node *root, const Node *node) {
  if ((node->kind == CXCursor_CStyleCastExpr || is_implicit_cast(node)) &&
      shows_sign_of_char(node)) {
    assume_sign_of_char(frontend);
  }
  switch (node->kind) {
  case CXCursor_CharacterLiteral:
    if (!is_plain_character(node)) {
      assume_sign_of_char(frontend);
    }
    break;
  case CXCursor_StringLiteral:
    if (*spelling_of(frontend->arena, node->cursor) == 'L') {
      assume_wide_char(frontend);
    }
    break;
  case CXCursor_UnexposedExpr: // offsetof
    if (node->children.count > 1 && CHILD(node, 1)->kind == CXCursor_MemberRef &&
        CHILD(node, 0)->kind == CXCursor_TypeRef) {
      assume_for_sizeof(frontend, root, node);
    }
    break;
  case CXCursor_UnaryExpr:
    assume_for_sizeof(frontend, root, node);
    break;
  case CXCursor_IntegerLiteral:
    assume_for_integer(frontend, node);
    break;
  case CXCursor_FloatingLiteral:
    assume_for_floating(frontend, node);
    break;
  case CXCursor_DeclRefExpr:
  case CXCursor_MemberRefExpr:
  case CXCursor_CallExpr:
  case CXCursor_CStyleCastExpr:
  case CXCursor_CompoundLiteralExpr:
    assume_layout(frontend, clang_getCursorType(node->cursor), false);
    break;
  default:
    break;
  }
  EACH (index, node->children) {
    assume_for_node(frontend, root, CHILD(node, index));
  }
}

void assume_for_tree(Frontend *frontend, const Node *root) {
  if (map_add(&frontend->assumed, root)) {
    assume_for_node(frontend, root, root);
  }
}

// By name, since a condition leaves nothing in the syntax.
static void assume_for_limit(Frontend *frontend, const char *name) {
  if (starts_with(name, "LDBL_") || starts_with(name, "__LDBL_") ||
      is_one_of(name, "DECIMAL_DIG __SIZEOF_LONG_DOUBLE__")) {
    assume_long_double(frontend);
  } else if (is_one_of(name, "CHAR_MIN CHAR_MAX __CHAR_UNSIGNED__")) {
    assume_sign_of_char(frontend);
  } else if (strstr(name, "INT_FAST") ||
             is_one_of(name, "LONG_MIN LONG_MAX ULONG_MAX LONG_WIDTH ULONG_WIDTH LONG_BIT "
                             "__LONG_MAX__ __SIZEOF_LONG__")) {
    assume(frontend, "sizeof(long)", frontend->target.long_size);
  } else if (is_one_of(name, "SIZE_MAX SSIZE_MAX PTRDIFF_MIN PTRDIFF_MAX INTPTR_MIN INTPTR_MAX "
                             "UINTPTR_MAX __WORDSIZE __SIZE_MAX__ __SIZEOF_POINTER__ "
                             "__SIZEOF_SIZE_T__")) {
    assume(frontend, "sizeof(size_t)", frontend->target.pointer_size);
  } else if (is_one_of(name, "WCHAR_MIN WCHAR_MAX __SIZEOF_WCHAR_T__")) {
    assume_wide_char(frontend);
  }
}

// Clang has folded the limits, enumerators and lengths before any function is lowered.
static void assume_for_unit(Frontend *frontend, const Unit *unit) {
  EACH (index, unit->user_files) {
    const SourceFile *source = map_get(&frontend->sources, unit->user_files.items[index]);
    const char *text =
        source->text && !starts_with(source->text, GENERATED_MARK) ? source->text : "";
    for (const char *end; *text; text = end) {
      end = past_token(text);
      if (is_identifier_character(*text) && memchr(text, '_', (size_t)(end - text))) {
        assume_for_limit(frontend, arena_format(frontend->arena, "%.*s", (int)(end - text), text));
      }
    }
  }
  EACH (index, unit->declarations) {
    CXCursor cursor = unit->declarations.items[index];
    bool is_lowered_if_used = cursor.kind == CXCursor_FunctionDecl ||
                              cursor.kind == CXCursor_StaticAssert ||
                              !clang_Cursor_isNull(clang_Cursor_getVarDeclInitializer(cursor));
    const Node *root =
        is_lowered_if_used || is_in_system_header(cursor) || is_in_generated_file(cursor)
            ? NULL
            : node_build(frontend->arena, cursor);
    if (root) {
      assume_for_tree(frontend, root);
    }
  }
}
