// Finds `#pragma gad`, which libclang's tree does not show, and applies each to what follows it.
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/lowering.h"

typedef struct {
  Frontend *frontend;
  const Unit *unit;
  CXFile file;
  unsigned offset;
  Location location;
  const char *text; // What follows `gad`.
} Pragma;

static void refuse_pragma(const Pragma *pragma, const char *message, const char *advice) {
  report_error(pragma->frontend->diagnostics, ERROR_PRAGMA, pragma->location, "%s", message);
  report_note(pragma->frontend->diagnostics, pragma->location, "%s", advice);
}

static const char *past_blanks(const char *text) {
  while (strspn(text, " \t\r") || starts_with(text, "/*") || starts_with(text, "//") ||
         starts_with(text, "\\\n") || starts_with(text, "\\\r\n")) {
    text = *text == '\\' ? strchr(text, '\n') + 1 : past_token(text);
  }
  return text;
}

// Moves past `token`, if that comes next on this line.
static bool accept(const char **text, const char *token) {
  const char *start = past_blanks(*text);
  bool matches = *start && starts_with(start, token) && past_token(start) == start + strlen(token);
  *text = matches ? past_token(start) : *text;
  return matches;
}

// Reads `(a, b)`, which has to end the pragma. Empty if it is malformed.
static StringList read_list(const Pragma *pragma, const char *text) {
  text = past_blanks(text);
  StringList items = *text == '(' && ends_with(text, ")")
                         ? split_group(pragma->frontend->arena, text, ',')
                         : (StringList){0};
  EACH (index, items) {
    if (!*items.items[index]) {
      return (StringList){0};
    }
  }
  return items;
}

// Where a cursor starts or ends in the pragma's file; false if it is in another.
static bool offset_in_file(const Pragma *pragma, CXSourceLocation location, unsigned *offset) {
  CXFile file;
  clang_getExpansionLocation(location, &file, NULL, NULL, offset);
  return clang_File_isEqual(file, pragma->file);
}

static bool starts_after(const Pragma *pragma, CXCursor cursor) {
  unsigned start;
  return offset_in_file(pragma, clang_getRangeStart(clang_getCursorExtent(cursor)), &start) &&
         start >= pragma->offset;
}

// The first declaration at file scope that ends after the pragma.
static CXCursor declaration_at(const Pragma *pragma) {
  EACH (index, pragma->unit->declarations) {
    CXCursor cursor = pragma->unit->declarations.items[index];
    unsigned end;
    if (offset_in_file(pragma, clang_getRangeEnd(clang_getCursorExtent(cursor)), &end) &&
        end > pragma->offset) {
      // In `struct point f(void)`, the record comes first.
      bool names_result = cursor.kind == CXCursor_StructDecl && !clang_isCursorDefinition(cursor);
      if (!names_result) {
        return cursor;
      }
    }
  }
  return clang_getNullCursor();
}

static Node *statement_after(const Pragma *pragma, Node *node) {
  bool is_wrapper = node->kind == CXCursor_UnexposedStmt || node->kind == CXCursor_LabelStmt;
  if (!is_wrapper && starts_after(pragma, node->cursor)) {
    return node;
  }
  for (size_t index = 0; !clang_isExpression(node->kind) && index < node->children.count; index++) {
    Node *found = statement_after(pragma, CHILD(node, index));
    if (found) {
      return found;
    }
  }
  return NULL;
}

static bool apply_checkpoint(const Pragma *pragma, const char *text) {
  unsigned long snapshots = 0;
  if (accept(&text, "snapshots")) {
    StringList items = read_list(pragma, text);
    char *end = "?";
    snapshots = items.count == 1 ? strtoul(items.items[0], &end, 10) : 0;
    text = snapshots && snapshots < INT32_MAX ? end : "?";
  }
  CXCursor function = declaration_at(pragma);
  Node *tree =
      function.kind == CXCursor_FunctionDecl ? symbol_of(pragma->frontend, function)->tree : NULL;
  const Node *loop = tree ? statement_after(pragma, tree) : NULL;
  if (loop && (loop->kind == CXCursor_ForStmt || loop->kind == CXCursor_WhileStmt ||
               loop->kind == CXCursor_DoStmt)) {
    map_put_number(&pragma->frontend->checkpoints, loop, snapshots + 1);
  } else if (!tree || clang_Cursor_getTranslationUnit(tree->cursor) == pragma->unit->parsed) {
    refuse_pragma(pragma, "'#pragma gad checkpoint' is not followed by a loop",
                  "put it just before a for, while or do");
  }
  return !*past_blanks(text);
}

static bool apply_switches(Symbol *symbol, StringList names, bool enables) {
  EACH (index, names) {
    unsigned bits = strcmp(names.items[index], "all") ? 0 : ANALYSIS_ALL;
    for (unsigned bit = 0; analysis_names[bit]; bit++) {
      bits |= (unsigned)!strcmp(names.items[index], analysis_names[bit]) << bit;
    }
    if (!bits) {
      return false;
    }
    symbol->enabled = (unsigned char)(enables ? symbol->enabled | bits : symbol->enabled & ~bits);
    symbol->disabled =
        (unsigned char)(enables ? symbol->disabled & ~bits : symbol->disabled | bits);
  }
  return names.count > 0;
}

// The names are those of the declaration that the pragma stands before.
static bool apply_writes(const Pragma *pragma, CXCursor declaration, Function *function,
                         StringList items) {
  Arena *arena = pragma->frontend->arena;
  function->has_writes = true;
  EACH (index, items) {
    const char *item = items.items[index];
    const char *name = arena_format(arena, "%.*s", (int)strcspn(item, " ["), item);
    const char *bracket = strchr(item, '[');
    unsigned position = 0;
    while (position < function->parameters.count &&
           strcmp(spelling_of(arena, clang_Cursor_getArgument(declaration, position)), name) != 0) {
      position++;
    }
    if (position == function->parameters.count ||
        type_canonical(function->parameters.items[position].declared)->kind != TYPE_POINTER) {
      refuse_pragma(
          pragma,
          arena_format(arena, "'%s' has no pointer parameter called '%s'", function->name, name),
          "name the parameters in the prototype that follows");
    } else if (bracket && !ends_with(bracket, "]")) {
      return false;
    } else {
      function->parameters.items[position].written_text =
          bracket ? split_group(arena, bracket, ';').items[0] : "";
    }
  }
  return true;
}

// False if the pragma is malformed.
static bool apply_to_function(const Pragma *pragma, const char *text, CXCursor declaration) {
  Symbol *symbol = symbol_of(pragma->frontend, declaration);
  Function *function = function_of(pragma->frontend, symbol);
  if (accept(&text, "gradient")) {
    function->is_marked = true;
    if (accept(&text, "wrt")) {
      function->marked_wrt = read_list(pragma, text);
      return function->marked_wrt.count > 0;
    }
  } else if (accept(&text, "constant")) {
    function->is_constant = true;
  } else if (accept(&text, "writes")) {
    StringList items = read_list(pragma, text);
    bool names_nothing = accept(&text, "(") && accept(&text, ")");
    return (items.count || names_nothing) && apply_writes(pragma, declaration, function, items);
  } else {
    bool enables = accept(&text, "enable");
    return (enables || accept(&text, "disable")) &&
           apply_switches(symbol, read_list(pragma, text), enables);
  }
  return !*past_blanks(text);
}

static void apply_pragma(const Pragma *pragma) {
  const char *text = pragma->text;
  CXCursor declaration = declaration_at(pragma);
  bool is_well_formed = true;
  if (accept(&text, "checkpoint")) {
    is_well_formed = apply_checkpoint(pragma, text);
  } else if (declaration.kind == CXCursor_FunctionDecl && starts_after(pragma, declaration)) {
    is_well_formed = apply_to_function(pragma, text, declaration);
  } else {
    refuse_pragma(
        pragma, "this pragma is not followed by a function",
        "put it just before the function, at file scope; only 'checkpoint' goes before a loop");
  }
  if (!is_well_formed) {
    refuse_pragma(
        pragma,
        arena_format(pragma->frontend->arena, "gadc does not know '#pragma gad %s'",
                     past_blanks(pragma->text)),
        "the forms are: gradient [wrt(a, b)], constant, writes(out[n]), checkpoint [snapshots(N)], "
        "and disable(...) or enable(...) with tbr, activity, useful, loop or all");
  }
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

// What follows `gad` in a directive or a _Pragma that starts at `text`, or null.
static const char *pragma_text(Arena *arena, const char *text) {
  if (accept(&text, "_Pragma") && accept(&text, "(") && *past_blanks(text) == '"') {
    text = past_blanks(text) + 1;
    text = arena_format(arena, "%.*s", (int)strcspn(text, "\"\n"), text);
  } else if (!accept(&text, "#") || !accept(&text, "pragma")) {
    return NULL;
  }
  return accept(&text, "gad") ? rest_of_line(arena, text) : NULL;
}

static bool is_skipped(const CXSourceRangeList *skipped, unsigned offset) {
  for (unsigned index = 0; index < skipped->count; index++) {
    unsigned start;
    unsigned end;
    clang_getFileLocation(clang_getRangeStart(skipped->ranges[index]), NULL, NULL, NULL, &start);
    clang_getFileLocation(clang_getRangeEnd(skipped->ranges[index]), NULL, NULL, NULL, &end);
    if (offset >= start && offset < end) {
      return true;
    }
  }
  return false;
}

static void apply_written_pragmas(Frontend *frontend, const Unit *unit, CXFile file) {
  const SourceFile *source = map_get(&frontend->sources, file);
  CXSourceRangeList *skipped = clang_getSkippedRanges(unit->parsed, file);
  bool is_in_directive = false;
  for (const char *text = source->text; text && *(text = past_blanks(text));
       text = past_token(text)) {
    const char *found =
        !is_in_directive && strchr("#_", *text) ? pragma_text(frontend->arena, text) : NULL;
    unsigned offset = (unsigned)(text - source->text);
    if (found && !is_skipped(skipped, offset)) {
      apply_pragma(&(Pragma){
          frontend, unit, file, offset,
          location_of(frontend, clang_getLocationForOffset(unit->parsed, file, offset)), found});
    }
    is_in_directive = *text == '#' || (is_in_directive && *text != '\n');
  }
  clang_disposeSourceRangeList(skipped);
}

// The tokens from `location` to the end of their line, which may be in a macro's scratch text.
static const char *spelled_line(Arena *arena, CXTranslationUnit unit, CXSourceLocation location) {
  const char *line = "";
  unsigned first_line = 0;
  for (bool goes_on = true; goes_on;) {
    CXToken *tokens = NULL;
    unsigned count = 0;
    unsigned number = 0;
    clang_tokenize(unit, clang_getRange(location, location), &tokens, &count);
    if (count) {
      clang_getSpellingLocation(clang_getTokenLocation(unit, tokens[0]), NULL, &number, NULL, NULL);
    }
    first_line = *line ? first_line : number;
    goes_on = count && number == first_line;
    if (goes_on) {
      const char *token = take_string(arena, clang_getTokenSpelling(unit, tokens[0]));
      bool needs_space = *line && is_identifier_character(*token) &&
                         is_identifier_character(line[strlen(line) - 1]);
      line = arena_format(arena, "%s%s%s", line, needs_space ? " " : "", token);
      location = clang_getRangeEnd(clang_getTokenExtent(unit, tokens[0]));
    }
    clang_disposeTokens(unit, tokens, count);
  }
  return line;
}

// Clang's warning about an unknown pragma is the only trace of one that a macro made.
static void apply_macro_pragmas(Frontend *frontend, const Unit *unit) {
  CXDiagnosticSet warnings = clang_getDiagnosticSetFromTU(unit->parsed);
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(warnings); index++) {
    CXSourceLocation location =
        clang_getDiagnosticLocation(clang_getDiagnosticInSet(warnings, index));
    Pragma pragma = {.frontend = frontend, .unit = unit};
    clang_getExpansionLocation(location, &pragma.file, NULL, NULL, &pragma.offset);
    const SourceFile *source = pragma.file ? map_get(&frontend->sources, pragma.file) : NULL;
    const char *use = source && source->text ? source->text + pragma.offset : "gad";
    if (accept(&use, "gad") || accept(&use, "_Pragma")) {
      continue;
    }
    pragma.text = spelled_line(frontend->arena, unit->parsed, location);
    pragma.location =
        location_of(frontend, clang_getLocationForOffset(unit->parsed, pragma.file, pragma.offset));
    if (accept(&pragma.text, "gad")) {
      apply_pragma(&pragma);
    }
  }
}

void apply_pragmas(Frontend *frontend, const Unit *unit) {
  EACH (index, unit->user_files) {
    apply_written_pragmas(frontend, unit, unit->user_files.items[index]);
  }
  apply_macro_pragmas(frontend, unit);
}
