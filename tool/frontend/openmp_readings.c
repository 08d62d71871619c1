// A file that tests _OPENMP is read with and without it, unless gadc is told which is built. What
// differs between the two readings is refused, if the chosen function needs it.
#include <string.h>

#include "tool/frontend/pragma_sites.h"

typedef struct {
  Frontend *frontend;
  Map texts;
} Reading;

static const void *text_key(Frontend *frontend, CXCursor declaration) {
  return name_key(&frontend->keys, printed_text(frontend->arena, declaration, true));
}

static enum CXChildVisitResult note_declaration(CXCursor cursor, CXCursor parent,
                                                CXClientData data) {
  (void)parent;
  Reading *reading = data;
  if (clang_isDeclaration(cursor.kind) && !is_in_system_header(cursor)) {
    map_add(&reading->texts, text_key(reading->frontend, cursor));
    map_add(&reading->texts,
            name_key(&reading->frontend->keys, spelling_of(reading->frontend->arena, cursor)));
  }
  return CXChildVisit_Continue;
}

static bool has_errors(Arena *arena, CXTranslationUnit parsed) {
  CXDiagnosticSet errors = clang_getDiagnosticSetFromTU(parsed);
  for (unsigned index = 0; index < clang_getNumDiagnosticsInSet(errors); index++) {
    CXDiagnostic error = clang_getDiagnosticInSet(errors, index);
    if (clang_getDiagnosticSeverity(error) >= CXDiagnostic_Error &&
        !is_trace_of_pragma(take_string(arena, clang_getDiagnosticSpelling(error)))) {
      return true;
    }
  }
  return false;
}

static void report_difference(Frontend *frontend, Location location, const char *message) {
  report_error(frontend->diagnostics, ERROR_TWO_MEANINGS, location, "%s", message);
  report_note(frontend->diagnostics, location, OPENMP_ADVICE);
}

void compare_openmp_readings(Frontend *frontend, Unit *unit) {
  Arena *arena = frontend->arena;
  if (!unit->serial) {
    return;
  }
  Reading serial = {frontend, {.arena = arena}};
  clang_visitChildren(clang_getTranslationUnitCursor(unit->serial), note_declaration, &serial);
  if (has_errors(arena, unit->parsed) && !has_errors(arena, unit->serial)) {
    report_difference(frontend, (Location){0}, "gadc can read this program only without OpenMP");
  }
  EACH (index, unit->declarations) {
    CXCursor cursor = unit->declarations.items[index];
    const char *name = spelling_of(arena, cursor);
    if (is_in_system_header(cursor) || map_has(&serial.texts, text_key(frontend, cursor))) {
      continue;
    }
    Location location = cursor_location(frontend, cursor);
    const char *message =
        arena_format(arena, "'%s' is not the same with _OPENMP defined as without", name);
    if (cursor.kind == CXCursor_FunctionDecl || cursor.kind == CXCursor_VarDecl) {
      add_refusal(frontend, symbol_of(frontend, cursor),
                  (Refusal){ERROR_TWO_MEANINGS, location, message, OPENMP_ADVICE});
    } else if (map_has(&serial.texts, name_key(&frontend->keys, name)) || strchr(name, '(')) {
      report_difference(frontend, location, message);
    }
  }
  clang_disposeTranslationUnit(unit->serial);
  unit->serial = NULL;
}
