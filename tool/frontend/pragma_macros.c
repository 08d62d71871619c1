// Expands the macros in a pragma's text, which Clang has not seen.
#include <string.h>

#include "tool/frontend/pragma_sites.h"

enum { DEEPEST_MACRO = 16 };

typedef struct {
  const Pragma *pragma;
  const char *name;
  CXCursor found;
} Search;

static bool is_skipped(const Pragma *pragma, size_t offset) {
  CXSourceRangeList *ranges = clang_getSkippedRanges(pragma->unit->parsed, pragma->expansion.file);
  bool found = false;
  for (unsigned index = 0; index < ranges->count; index++) {
    unsigned start;
    unsigned end;
    clang_getFileLocation(clang_getRangeStart(ranges->ranges[index]), NULL, NULL, NULL, &start);
    clang_getFileLocation(clang_getRangeEnd(ranges->ranges[index]), NULL, NULL, NULL, &end);
    found |= offset >= start && offset < end;
  }
  clang_disposeSourceRangeList(ranges);
  return found;
}

// Libclang does not list #undef, so this looks for one ahead of the pragma, in its file.
static bool is_undefined_since(const Search *search, Spot definition) {
  Spot limit = search->pragma->expansion;
  const SourceFile *source = map_get(&search->pragma->frontend->sources, limit.file);
  size_t offset = clang_File_isEqual(definition.file, limit.file) ? definition.offset : 0;
  for (; source && source->text && offset < limit.offset;
       offset += strcspn(source->text + offset, "\n") + 1) {
    const char *line = source->text + offset;
    if (accept_token(&line, "#") && accept_token(&line, "undef") &&
        accept_token(&line, search->name) && !is_skipped(search->pragma, offset)) {
      return true;
    }
  }
  return false;
}

static enum CXChildVisitResult find_macro(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Search *search = data;
  if (cursor.kind != CXCursor_MacroDefinition) {
    return CXChildVisit_Continue;
  }
  Spot spot;
  clang_getFileLocation(clang_getCursorLocation(cursor), &spot.file, NULL, NULL, &spot.offset);
  Spot limit = search->pragma->expansion;
  CXString name = clang_getCursorSpelling(cursor);
  if (!strcmp(clang_getCString(name), search->name) &&
      !(clang_File_isEqual(spot.file, limit.file) && spot.offset > limit.offset)) {
    search->found = is_undefined_since(search, spot) ? clang_getNullCursor() : cursor;
  }
  clang_disposeString(name);
  return CXChildVisit_Continue;
}

// Null unless `name` is a macro that takes no arguments.
static const char *macro_text(const Pragma *pragma, const char *name) {
  Arena *arena = pragma->frontend->arena;
  CXTranslationUnit unit = pragma->unit->parsed;
  Search search = {pragma, name, clang_getNullCursor()};
  clang_visitChildren(clang_getTranslationUnitCursor(unit), find_macro, &search);
  if (clang_Cursor_isNull(search.found) || clang_Cursor_isMacroFunctionLike(search.found)) {
    return NULL;
  }
  CXToken *tokens = NULL;
  unsigned count = 0;
  clang_tokenize(unit, clang_getCursorExtent(search.found), &tokens, &count);
  const char *text = "";
  for (unsigned index = 1; index < count; index++) {
    const char *token = take_string(arena, clang_getTokenSpelling(unit, tokens[index]));
    if (clang_getTokenKind(tokens[index]) != CXToken_Comment) {
      text = join_tokens(arena, text, token);
    }
  }
  clang_disposeTokens(unit, tokens, count);
  return text;
}

static const char *expand(const Pragma *pragma, const char *text, int depth) {
  Arena *arena = pragma->frontend->arena;
  const char *expanded = "";
  for (const char *end; *text; text = end) {
    end = past_token(text);
    const char *word = arena_format(arena, "%.*s", (int)(end - text), text);
    const char *body =
        is_identifier_character(*word) && depth < DEEPEST_MACRO ? macro_text(pragma, word) : NULL;
    expanded =
        arena_format(arena, "%s%s", expanded,
                     body && strcmp(body, word) != 0 ? expand(pragma, body, depth + 1) : word);
  }
  return expanded;
}

const char *expand_macros(const Pragma *pragma, const char *text) {
  return expand(pragma, text, 0);
}
