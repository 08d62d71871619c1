#include "tool/frontend/pragma_sites.h"

#include <string.h>

const char *past_blanks(const char *text) {
  while (strspn(text, " \t\r") || starts_with(text, "/*") || starts_with(text, "//") ||
         starts_with(text, "\\\n") || starts_with(text, "\\\r\n")) {
    text = *text == '\\' ? strchr(text, '\n') + 1 : past_token(text);
  }
  return text;
}

const char *past_group(const char *text) {
  int depth = 0;
  do {
    depth += (*text == '(') - (*text == ')');
    text = past_token(text);
  } while (*text && depth > 0);
  return text;
}

bool accept_token(const char **text, const char *token) {
  const char *start = past_blanks(*text);
  bool matches = *start && starts_with(start, token) && past_token(start) == start + strlen(token);
  *text = matches ? past_token(start) : *text;
  return matches;
}

const char *join_tokens(Arena *arena, const char *text, const char *token) {
  bool needs_space =
      *text && is_identifier_character(*token) && is_identifier_character(text[strlen(text) - 1]);
  return arena_format(arena, "%s%s%s", text, needs_space ? " " : "", token);
}

bool is_trace_of_pragma(const char *message) {
  return strstr(message, "poisoned identifier") != NULL;
}

// The rest of a directive on one line, without comments.
static const char *rest_of_line(Arena *arena, const char *text) {
  const char *line = "";
  for (const char *start; *(start = past_blanks(text)) && *start != '\n';
       text = past_token(start)) {
    line = arena_format(arena, "%s%s%.*s", line, start == text ? "" : " ",
                        (int)(past_token(start) - start), start);
  }
  return line;
}

Spot spelled_at(CXTranslationUnit unit, CXSourceLocation location, unsigned *line) {
  CXToken *tokens = NULL;
  unsigned count = 0;
  Spot spot = {0};
  clang_tokenize(unit, clang_getRange(location, location), &tokens, &count);
  if (count) {
    clang_getFileLocation(clang_getTokenLocation(unit, tokens[0]), &spot.file, line, NULL,
                          &spot.offset);
  }
  clang_disposeTokens(unit, tokens, count);
  return spot;
}

// The tokens that _Pragma made, from `location` on.
static const char *made_line(Arena *arena, CXTranslationUnit unit, CXSourceLocation location,
                             unsigned first_line) {
  const char *text = "";
  for (unsigned line = 0; spelled_at(unit, location, &line), line == first_line; line = 0) {
    CXToken *tokens = NULL;
    unsigned count = 0;
    clang_tokenize(unit, clang_getRange(location, location), &tokens, &count);
    const char *token = take_string(arena, clang_getTokenSpelling(unit, tokens[0]));
    text = join_tokens(arena, text, token);
    location = clang_getRangeEnd(clang_getTokenExtent(unit, tokens[0]));
    clang_disposeTokens(unit, tokens, count);
  }
  return text;
}

// Steps back over blanks, comments and the joins of lines.
static const char *before_blanks(const char *start, const char *text) {
  while (text > start) {
    if (strchr(" \t\r\n\\", text[-1])) {
      text--;
    } else if (text - start >= 4 && !strncmp(text - 2, "*/", 2)) {
      for (text -= 4; text > start && !starts_with(text, "/*"); text--) {
      }
    } else {
      break;
    }
  }
  return text;
}

// The offset of the `#` if the word at `offset` follows `#pragma`; else SIZE_MAX.
static size_t directive_before(const char *text, size_t offset) {
  const char *word = before_blanks(text, text + offset) - strlen("pragma");
  if (word <= text || !starts_with(word, "pragma")) {
    return SIZE_MAX;
  }
  const char *sign = before_blanks(text, word);
  return sign > text && strchr("#:", sign[-1]) ? (size_t)(sign - 1 - text) : SIZE_MAX;
}

static void read_trail(Pragma *pragma, CXDiagnostic trace) {
  Arena *arena = pragma->frontend->arena;
  CXDiagnosticSet notes = clang_getChildDiagnostics(trace);
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(notes); index++) {
    CXDiagnostic note = clang_getDiagnosticInSet(notes, index);
    Spot spot;
    clang_getFileLocation(clang_getDiagnosticLocation(note), &spot.file, NULL, NULL, &spot.offset);
    if (spot.file &&
        starts_with(take_string(arena, clang_getDiagnosticSpelling(note)), "expanded from")) {
      APPEND(arena, pragma->trail, spot);
    }
  }
}

// False if the poisoned word does not start a pragma. `made` tells the last _Pragma from the next.
static bool read_pragma(Pragma *pragma, uint64_t *made) {
  Frontend *frontend = pragma->frontend;
  CXTranslationUnit parsed = pragma->unit->parsed;
  unsigned line = 0;
  Spot spelled = spelled_at(parsed, pragma->word, &line);
  Spot *place = &pragma->expansion;
  clang_getExpansionLocation(pragma->word, &place->file, NULL, NULL, &place->offset);
  const SourceFile *source = spelled.file ? map_get(&frontend->sources, spelled.file) : NULL;
  size_t start = source && source->text ? directive_before(source->text, spelled.offset) : SIZE_MAX;
  const char *text;
  if (start != SIZE_MAX) {
    text = rest_of_line(frontend->arena, source->text + spelled.offset);
  } else if (!spelled.file && place->file && ((uint64_t)place->offset << 32 | line) != *made) {
    *made = (uint64_t)place->offset << 32 | line;
    text = made_line(frontend->arena, parsed, pragma->word, line);
    start = place->offset;
  } else {
    return false;
  }
  pragma->family = arena_format(frontend->arena, "%.*s", (int)(past_token(text) - text), text);
  pragma->text = past_blanks(past_token(text));
  pragma->location =
      location_of(frontend, clang_getLocationForOffset(parsed, place->file, (unsigned)start));
  return true;
}

PragmaList find_pragmas(Frontend *frontend, const Unit *unit) {
  PragmaList pragmas = {0};
  uint64_t made = 0;
  CXDiagnosticSet errors = clang_getDiagnosticSetFromTU(unit->parsed);
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(errors); index++) {
    CXDiagnostic error = clang_getDiagnosticInSet(errors, index);
    Pragma pragma = {
        .frontend = frontend, .unit = unit, .word = clang_getDiagnosticLocation(error)};
    if (is_trace_of_pragma(take_string(frontend->arena, clang_getDiagnosticSpelling(error))) &&
        read_pragma(&pragma, &made)) {
      read_trail(&pragma, error);
      APPEND(frontend->arena, pragmas, pragma);
    }
  }
  return pragmas;
}

// NEXT is later, with nothing in between.
typedef enum { ELSEWHERE, EARLIER, UNCLEAR, LATER, NEXT } Position;

static bool are_on_one_line(const char *text, unsigned a, unsigned b) {
  for (unsigned offset = a < b ? a : b; offset < (a < b ? b : a); offset++) {
    if (text[offset] == '\n' && text[offset - (text[offset - 1] == '\r' ? 2 : 1)] != '\\') {
      return false;
    }
  }
  return true;
}

// For a token that comes out of the same use of a macro as the pragma.
static Position position_in_macro(const Pragma *pragma, CXSourceLocation location) {
  Spot token = spelled_at(pragma->unit->parsed, location, NULL);
  const SourceFile *source = token.file ? map_get(&pragma->frontend->sources, token.file) : NULL;
  for (size_t index = 0; source && index < pragma->trail.count; index++) {
    Spot spot = pragma->trail.items[index];
    if (clang_File_isEqual(spot.file, token.file) &&
        are_on_one_line(source->text, spot.offset, token.offset)) {
      const char *rest = past_blanks(past_token(source->text + spot.offset));
      rest = *rest == '(' ? past_blanks(past_group(rest)) : rest;
      return rest == source->text + token.offset ? NEXT
             : token.offset > spot.offset        ? LATER
                                                 : EARLIER;
    }
  }
  unsigned own;
  unsigned other;
  clang_getFileLocation(pragma->word, NULL, NULL, NULL, &own);
  clang_getFileLocation(location, NULL, NULL, NULL, &other);
  bool are_arguments = own != pragma->expansion.offset && other != pragma->expansion.offset;
  return !are_arguments || own == other ? UNCLEAR : other > own ? LATER : EARLIER;
}

static Position position_of(const Pragma *pragma, CXSourceLocation location) {
  Spot spot;
  clang_getExpansionLocation(location, &spot.file, NULL, NULL, &spot.offset);
  if (!clang_File_isEqual(spot.file, pragma->expansion.file)) {
    return ELSEWHERE;
  }
  return spot.offset == pragma->expansion.offset  ? position_in_macro(pragma, location)
         : spot.offset > pragma->expansion.offset ? LATER
                                                  : EARLIER;
}

static Position start_of(const Pragma *pragma, CXCursor cursor) {
  return position_of(pragma, clang_getRangeStart(clang_getCursorExtent(cursor)));
}

// All that one use of a macro makes seems to end where that use does.
static bool may_end_later(const Pragma *pragma, CXCursor cursor) {
  Position end = position_of(pragma, clang_getRangeEnd(clang_getCursorExtent(cursor)));
  return end >= UNCLEAR;
}

// A header may be included twice. No tokens lie between places in two of its inclusions.
static bool is_in_same_inclusion(const Pragma *pragma, CXCursor declaration) {
  if (!spelled_at(pragma->unit->parsed, pragma->word, NULL).file) {
    return true;
  }
  CXToken *tokens = NULL;
  unsigned count = 0;
  CXSourceRange between =
      clang_getRange(pragma->word, clang_getRangeEnd(clang_getCursorExtent(declaration)));
  clang_tokenize(pragma->unit->parsed, between, &tokens, &count);
  clang_disposeTokens(pragma->unit->parsed, tokens, count);
  return count > 0;
}

// A function that a macro defines may start with the macro's argument, but its body hardly does.
static Position start_of_declaration(const Pragma *pragma, CXCursor declaration) {
  Position start = start_of(pragma, declaration);
  const Node *tree = start == UNCLEAR ? node_build(pragma->frontend->arena, declaration) : NULL;
  return tree && last_child(tree) ? start_of(pragma, last_child(tree)->cursor) : start;
}

CXCursor declaration_after(const Pragma *pragma) {
  EACH (index, pragma->unit->declarations) {
    CXCursor cursor = pragma->unit->declarations.items[index];
    // In `struct point f(void)`, the record comes first.
    bool names_result = cursor.kind == CXCursor_StructDecl && !clang_isCursorDefinition(cursor);
    if (names_result || !may_end_later(pragma, cursor) || !is_in_same_inclusion(pragma, cursor)) {
      continue;
    }
    if (start_of_declaration(pragma, cursor) != EARLIER) {
      return cursor;
    }
    if (!pragma->trail.count) {
      break;
    }
  }
  return clang_getNullCursor();
}

static Site site_within(const Pragma *pragma, Node *node) {
  Site site = {clang_isStatement(node->kind) ? node : NULL, NULL, false};
  Site inner = {0};
  EACH (index, node->children) {
    Node *child = CHILD(node, index);
    Position start = start_of(pragma, child->cursor);
    if (start == NEXT) {
      return (Site){site.holder, site.holder ? child : NULL, false};
    }
    if (start >= UNCLEAR) {
      site.next = child;
      site.is_unclear = start == UNCLEAR && index + 1 < node->children.count &&
                        start_of(pragma, CHILD(node, index + 1)->cursor) == UNCLEAR;
      break;
    }
    if (start == ELSEWHERE || may_end_later(pragma, child->cursor)) {
      Site found = site_within(pragma, child);
      inner = found.next || (found.holder && start == EARLIER) ? found : inner;
    }
  }
  // Only a block can end with a pragma, and a macro hides where its blocks end.
  bool ends_block = inner.holder && inner.holder->kind == CXCursor_CompoundStmt;
  if (inner.next || (ends_block && !pragma->trail.count)) {
    return inner;
  }
  if (ends_block && node->kind != CXCursor_CompoundStmt) {
    return site.next && site.holder ? site : inner;
  }
  site.is_unclear |= ends_block && !site.next;
  return site.holder ? site : (Site){0};
}

Site site_of(const Pragma *pragma) {
  Frontend *frontend = pragma->frontend;
  // A part of a function's body may be in an included file.
  for (int is_included = 0; is_included < 2; is_included++) {
    EACH (index, pragma->unit->declarations) {
      CXCursor cursor = pragma->unit->declarations.items[index];
      if (cursor.kind != CXCursor_FunctionDecl || !clang_isCursorDefinition(cursor)) {
        continue;
      }
      bool may_hold = is_included
                          ? start_of(pragma, cursor) == ELSEWHERE && !is_in_system_header(cursor)
                          : may_end_later(pragma, cursor) &&
                                start_of_declaration(pragma, cursor) == EARLIER &&
                                is_in_same_inclusion(pragma, cursor);
      if (!may_hold) {
        continue;
      }
      // Of several definitions of one function, only one is read.
      Symbol *symbol = symbol_of(frontend, cursor);
      Node *tree = clang_equalCursors(symbol->cursor, cursor) ? tree_of(frontend, symbol)
                                                              : node_build(frontend->arena, cursor);
      Site site = tree ? site_within(pragma, tree) : (Site){0};
      if (site.next || (site.holder && !is_included && !pragma->trail.count)) {
        return site;
      }
      if (site.holder && !is_included &&
          (index + 1 == pragma->unit->declarations.count ||
           start_of_declaration(pragma, pragma->unit->declarations.items[index + 1]) != EARLIER)) {
        return site;
      }
    }
  }
  return (Site){0};
}
