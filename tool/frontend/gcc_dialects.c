// Refuses the code whose meaning a flag or attribute of GCC's changes, where Clang has none such.
#include <string.h>

#include "tool/frontend/program.h"

typedef struct {
  Frontend *frontend;
  const SourceFlags *build;
  CXCursor declaration;
  bool orders_bytes;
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

// Whether an attribute or pragma gives this record's scalars the other order of bytes.
static bool is_reversed(Frontend *frontend, CXCursor record) {
  static const char word[] = "scalar_storage_order";
  const char *order = strstr(printed_text(frontend->arena, record, false), word);
  CXFile file;
  unsigned offset;
  clang_getFileLocation(clang_getCursorLocation(record), &file, NULL, NULL, &offset);
  const SourceFile *source = file && !order ? map_get(&frontend->sources, file) : NULL;
  const char *start = source ? source->text : NULL;
  for (const char *text = start; text && text < start + offset; text = past_token(text)) {
    order = starts_with(text, word) && text[strlen(word)] == ' ' ? text : order;
  }
  order = order ? order + strlen(word) : "";
  return starts_with(order + strspn(order, " "),
                     frontend->target.is_little_endian ? "big" : "little");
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
  if (search->orders_bytes && cursor.kind == CXCursor_MemberRefExpr &&
      is_reversed(frontend, clang_getCursorSemanticParent(clang_getCursorReferenced(cursor)))) {
    refusal.message = "scalar_storage_order reverses this member's bytes, which gadc cannot follow";
    refusal.advice = "read or write it in a function that is not static, and that no derivative "
                     "passes through";
  }
  if (refusal.message) {
    refusal.location = cursor_location(frontend, cursor);
    add_refusal(frontend, symbol_of(frontend, search->declaration), refusal);
  }
  return CXChildVisit_Recurse;
}

void refuse_gcc_dialects(Frontend *frontend, const Unit *unit) {
  const SourceFlags *build = unit->build;
  bool orders_bytes = false;
  EACH (index, unit->user_files) {
    const SourceFile *source = map_get(&frontend->sources, unit->user_files.items[index]);
    orders_bytes |= build->compiler != COMPILER_CLANG && source->text &&
                    !starts_with(source->path, VIRTUAL_FOLDER) &&
                    strstr(source->text, "scalar_storage_order");
  }
  if (!build->has_unsigned_bit_fields && !build->charset_flag && !orders_bytes) {
    return;
  }
  EACH (index, unit->declarations) {
    CXCursor declaration = unit->declarations.items[index];
    if (declaration.kind == CXCursor_FunctionDecl || declaration.kind == CXCursor_VarDecl) {
      clang_visitChildren(declaration, check_cursor,
                          &(Search){frontend, build, declaration, orders_bytes});
    }
  }
}
