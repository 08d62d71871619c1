// The machine that the program is built for. gadc folds some of its facts into the derivative, such
// as the width of a `long`, and each one that the source relies on becomes an assertion there.
#include <string.h>

#include "tool/frontend/lowering.h"

enum { FACT_COUNT = 12 };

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
                     .wide_char_size = (size_t)value[11]};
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

static void assume_builtin(Frontend *frontend, CXType type) {
  if (type.kind == CXType_Long || type.kind == CXType_ULong) {
    assume(frontend, "sizeof(long)", (size_t)clang_Type_getSizeOf(type));
  } else if (type.kind == CXType_LongDouble) {
    assume(frontend, "sizeof(long double)", frontend->target.long_double_size);
    assume(frontend, "LDBL_MANT_DIG", (size_t)frontend->target.long_double_digits);
  }
}

static void assume_layout(Frontend *frontend, CXType type, bool is_in_memory) {
  CXCursor declaration = clang_getTypeDeclaration(type);
  const char *name = type.kind == CXType_Typedef ? spelling_of(frontend->arena, declaration) : "";
  if (is_as_wide_as_pointer(name)) {
    assume(frontend, "sizeof(size_t)", frontend->target.pointer_size);
  } else if (!strcmp(name, "wchar_t")) {
    assume_wide_char(frontend);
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

static void assume_for_sizeof(Lowering *lowering, const Node *node) {
  Frontend *frontend = lowering->frontend;
  assume(frontend, "sizeof(size_t)", frontend->target.pointer_size);
  EACH (index, node->children) {
    assume_layout(frontend, clang_getCursorType(CHILD(node, index)->cursor), true);
  }
  // Libclang does not give the type in `sizeof(long)`.
  if (!node->children.count && map_add(&frontend->assumed, lowering->root)) {
    const char *text = printed_text(lowering->arena, lowering->root->cursor, true);
    if (strstr(text, "(long)") || strstr(text, "(unsigned long)")) {
      assume(frontend, "sizeof(long)", frontend->target.long_size);
    }
    if (strstr(text, "(long double)")) {
      assume(frontend, "sizeof(long double)", frontend->target.long_double_size);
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

void assume_for_expression(Lowering *lowering, const Node *node) {
  Frontend *frontend = lowering->frontend;
  int64_t value = 0;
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
    if (*spelling_of(lowering->arena, node->cursor) == 'L') {
      assume_wide_char(frontend);
    }
    break;
  case CXCursor_UnaryExpr:
    assume_for_sizeof(lowering, node);
    break;
  case CXCursor_IntegerLiteral:
    // One that needs 64 bits has them on any machine.
    if (evaluate_integer(node, &value) && (uint64_t)value <= UINT32_MAX) {
      assume_layout(frontend, clang_getCursorType(node->cursor), false);
    }
    break;
  case CXCursor_FloatingLiteral:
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
}
