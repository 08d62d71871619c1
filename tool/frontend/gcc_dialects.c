// Refuses the code whose meaning a flag of GCC's changes, where Clang has no such flag.
#include <string.h>

#include "tool/frontend/program.h"

typedef struct {
  Frontend *frontend;
  const SourceFlags *build;
  CXCursor declaration;
} Search;

// Whether the declaration says `signed`, itself or through its typedefs.
static bool says_signed(Arena *arena, CXCursor declaration) {
  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(declaration);
  CXToken *tokens;
  unsigned count;
  clang_tokenize(unit, clang_getCursorExtent(declaration), &tokens, &count);
  bool says = false;
  for (unsigned index = 0; index < count; index++) {
    says |= !strcmp(take_string(arena, clang_getTokenSpelling(unit, tokens[index])), "signed");
  }
  clang_disposeTokens(unit, tokens, count);
  CXCursor alias = clang_getTypeDeclaration(declaration.kind == CXCursor_TypedefDecl
                                                ? clang_getTypedefDeclUnderlyingType(declaration)
                                                : clang_getCursorType(declaration));
  return says || (alias.kind == CXCursor_TypedefDecl && says_signed(arena, alias));
}

static bool is_plain_bit_field(Arena *arena, CXCursor field) {
  enum CXTypeKind kind = canonical_type_of(field).kind;
  return clang_Cursor_isBitField(field) && kind >= CXType_Char_S && kind <= CXType_Int128 &&
         !says_signed(arena, field);
}

// Clang spells a string's other bytes as octal escapes.
static bool leaves_ascii(Arena *arena, CXCursor literal) {
  const char *text = literal.kind == CXCursor_StringLiteral ? spelling_of(arena, literal)
                                                            : first_token(arena, literal);
  for (; *text; text += *text == '\\' && text[1] ? 2 : 1) {
    if ((unsigned char)*text > 127 || (*text == '\\' && strchr("23uU", text[1]))) {
      return true;
    }
  }
  return false;
}

static enum CXChildVisitResult check_cursor(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  const Search *search = data;
  Frontend *frontend = search->frontend;
  Arena *arena = frontend->arena;
  Refusal refusal = {.code = ERROR_BUILD_FLAGS};
  if (search->build->has_unsigned_bit_fields && cursor.kind == CXCursor_MemberRefExpr &&
      is_plain_bit_field(arena, clang_getCursorReferenced(cursor))) {
    refusal.message =
        "-funsigned-bitfields changes this bit-field's sign, which gadc cannot follow";
    refusal.advice = "declare it 'unsigned'";
  } else if (search->build->charset_flag &&
             (cursor.kind == CXCursor_StringLiteral || cursor.kind == CXCursor_CharacterLiteral) &&
             leaves_ascii(arena, cursor)) {
    refusal.message = arena_format(arena, "%s may change these bytes, and gadc reads only UTF-8",
                                   search->build->charset_flag);
    refusal.advice = "keep to ASCII here, or move the text to a variable in another file";
  }
  if (refusal.message) {
    refusal.location = cursor_location(frontend, cursor);
    add_refusal(frontend, symbol_of(frontend, search->declaration), refusal);
  }
  return CXChildVisit_Recurse;
}

void refuse_gcc_dialects(Frontend *frontend, const Unit *unit) {
  const SourceFlags *build = unit->build;
  if (!build->has_unsigned_bit_fields && !build->charset_flag) {
    return;
  }
  EACH (index, unit->declarations) {
    CXCursor declaration = unit->declarations.items[index];
    if (declaration.kind == CXCursor_FunctionDecl || declaration.kind == CXCursor_VarDecl) {
      clang_visitChildren(declaration, check_cursor, &(Search){frontend, build, declaration});
    }
  }
}
