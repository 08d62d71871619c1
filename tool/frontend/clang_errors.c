// Passes on Clang's errors, but for those that only say that gadc has not run yet.
#include <string.h>

#include "tool/frontend/input_limits.h"
#include "tool/frontend/pragma_sites.h"

bool looks_generated(const char *name) {
  static const char *const endings[] = {
      "_grad",    "_pullback", "_tangent", "_hvp",         "_jacobian",  "_hessian",
      "_problem", "_value",    "_with",    "_grad_device", "_workspace", "_workspace_free"};
  for (size_t index = 0; index < sizeof endings / sizeof *endings; index++) {
    if (ends_with(name, endings[index])) {
      return true;
    }
  }
  return false;
}

const char *quoted_part(Arena *arena, const char *message) {
  const char *start = strchr(message, '\'');
  return start ? arena_format(arena, "%.*s", (int)strcspn(start + 1, "'"), start + 1) : "";
}

// The text of a function's definition, if `location` is in it.
static const char *text_around(Frontend *frontend, CXCursor function, CXSourceLocation location) {
  CXSourceRange extent = clang_getCursorExtent(function);
  CXFile file;
  CXFile function_file;
  unsigned offset;
  unsigned start;
  unsigned end;
  clang_getExpansionLocation(location, &file, NULL, NULL, &offset);
  clang_getExpansionLocation(clang_getRangeStart(extent), &function_file, NULL, NULL, &start);
  clang_getExpansionLocation(clang_getRangeEnd(extent), NULL, NULL, NULL, &end);
  const SourceFile *source = file ? map_get(&frontend->sources, file) : NULL;
  if (!source || !clang_File_isEqual(file, function_file) || offset < start || offset > end) {
    return NULL;
  }
  return arena_format(frontend->arena, "%.*s", (int)(end - start), source->text + start);
}

static bool is_runtime_name(const char *name) {
  return starts_with(name, "gad_") || starts_with(name, "GAD_") || starts_with(name, "Gad");
}

static bool mentions(Arena *arena, const char *text, bool (*is_wanted)(const char *)) {
  for (const char *end; *text; text = end) {
    end = past_token(text);
    if (is_identifier_character(*text) &&
        is_wanted(arena_format(arena, "%.*s", (int)(end - text), text))) {
      return true;
    }
  }
  return false;
}

static const char *line_of(Frontend *frontend, CXDiagnostic error) {
  CXFile file;
  unsigned column;
  unsigned offset;
  clang_getExpansionLocation(clang_getDiagnosticLocation(error), &file, NULL, &column, &offset);
  const SourceFile *source = file ? map_get(&frontend->sources, file) : NULL;
  const char *line = source && source->text ? source->text + offset - (column - 1) : "";
  return arena_format(frontend->arena, "%.*s", (int)strcspn(line, "\n"), line);
}

// The stand-in header has only rough types for generated functions, and lacks the runtime's
// declarations. An unknown type from the runtime can upset the parser too.
static Symbol *function_excused(Frontend *frontend, const Unit *unit, CXDiagnostic error) {
  Arena *arena = frontend->arena;
  const char *category = take_string(arena, clang_getDiagnosticCategoryText(error));
  const char *message = take_string(arena, clang_getDiagnosticSpelling(error));
  bool is_excusable = starts_with(category, "Semantic") ||
                      mentions(arena, line_of(frontend, error), is_runtime_name);
  bool is_misspelled = strstr(message, "undeclared") || strstr(message, "unknown type");
  EACH (index, unit->declarations) {
    CXCursor function = unit->declarations.items[index];
    const char *text = function.kind == CXCursor_FunctionDecl
                           ? text_around(frontend, function, clang_getDiagnosticLocation(error))
                           : NULL;
    if (text && is_excusable &&
        (mentions(arena, text, is_runtime_name) ||
         (!is_misspelled && mentions(arena, text, looks_generated)))) {
      return symbol_of(frontend, function);
    }
  }
  return NULL;
}

void report_clang_notes(Frontend *frontend, CXDiagnostic error) {
  CXDiagnosticSet notes = clang_getChildDiagnostics(error);
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(notes); index++) {
    CXDiagnostic note = clang_getDiagnosticInSet(notes, index);
    const char *message = take_string(frontend->arena, clang_getDiagnosticSpelling(note));
    if (!starts_with(message, "in file included") && !starts_with(message, "expanded from")) {
      report_note(frontend->diagnostics, location_of(frontend, clang_getDiagnosticLocation(note)),
                  "%s", message);
    }
  }
}

static void report_one(Frontend *frontend, CXDiagnostic error, Location location,
                       const char *message) {
  Diagnostics *diagnostics = frontend->diagnostics;
  if (strstr(message, "bracket nesting level")) {
    report_error(diagnostics, ERROR_LIMIT, location, "more than %d nested brackets",
                 MAXIMUM_BRACKET_DEPTH);
    report_note(diagnostics, (Location){0}, "split this into several statements or functions");
    return;
  }
  report_error(diagnostics, ERROR_INVALID_C, location, "%s", message);
  report_clang_notes(frontend, error);
  if (strstr(message, "file not found")) {
    report_note(diagnostics, (Location){0}, "%s",
                frontend->resource_folder
                    ? "add its folder with -I, or take the build's flags with -p"
                    : "add its folder with -I; if it is one of Clang's own headers, set "
                      "GADC_RESOURCE_DIR to what 'clang -print-resource-dir' prints");
  }
}

typedef struct {
  Frontend *frontend;
  const Unit *unit;
  CXCursor function;
} Use;

// Whether only a stand-in header or an implicit declaration gives the function a type.
static bool is_guessed(const Use *use, CXCursor function) {
  if (canonical_type_of(function).kind != CXType_FunctionNoProto) {
    return false;
  }
  EACH (index, use->unit->declarations) {
    if (clang_equalCursors(use->unit->declarations.items[index], function)) {
      return is_in_generated_file(function);
    }
  }
  return true;
}

static enum CXChildVisitResult refuse_guess(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  const Use *use = data;
  Frontend *frontend = use->frontend;
  const char *name =
      cursor.kind == CXCursor_DeclRefExpr ? spelling_of(frontend->arena, cursor) : "";
  if (!looks_generated(name) || !is_guessed(use, clang_getCursorReferenced(cursor))) {
    return CXChildVisit_Recurse;
  }
  add_refusal(frontend, symbol_of(frontend, use->function),
              (Refusal){ERROR_INVALID_C, cursor_location(frontend, cursor),
                        arena_format(frontend->arena,
                                     "the header that declares '%s' has yet to be generated", name),
                        "generate it first, and give this run another output with -o"});
  return CXChildVisit_Break;
}

void report_clang_errors(Frontend *frontend, const Unit *unit) {
  enum { MOST_REPORTED = 20 };
  CXDiagnosticSet errors = clang_getDiagnosticSetFromTU(unit->parsed);
  unsigned reported = 0;
  for (size_t index = 0; unit->uses_generated_header && index < unit->declarations.count; index++) {
    CXCursor function = unit->declarations.items[index];
    if (function.kind == CXCursor_FunctionDecl) {
      clang_visitChildren(function, refuse_guess, &(Use){frontend, unit, function});
    }
  }
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(errors); index++) {
    CXDiagnostic error = clang_getDiagnosticInSet(errors, index);
    if (clang_getDiagnosticSeverity(error) < CXDiagnostic_Error || reported == MOST_REPORTED) {
      continue;
    }
    Location location = location_of(frontend, clang_getDiagnosticLocation(error));
    const char *message = take_string(frontend->arena, clang_getDiagnosticSpelling(error));
    if (is_trace_of_pragma(message)) {
      continue;
    }
    if (strstr(message, "malloc") && strstr(message, "attribute takes no arguments")) {
      continue; // GCC's names the function that frees, for its warnings.
    }
    Symbol *excused = unit->uses_generated_header ? function_excused(frontend, unit, error) : NULL;
    if (excused) {
      add_refusal(frontend, excused,
                  (Refusal){ERROR_INVALID_C, location, message,
                            "a function that is differentiated cannot use the header that the "
                            "same run of gadc writes"});
    } else {
      report_one(frontend, error, location, message);
      reported++;
    }
  }
}
