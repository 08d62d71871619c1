// No name reaches a function's own static from outside it. So where the derivative has to share
// one, --embed copies the source, with the declaration moved ahead of the function.
//
//   double *weight(void) {                static double weight_value_2 = 1;
//     static double value = 1;     =>     double *weight(void) {
//     return &value;                        return &weight_value_2;
//   }                                     }
#include <stdlib.h>
#include <string.h>

#include "tool/frontend/openmp.h"

typedef struct {
  unsigned start, end;
} Span;

typedef struct {
  Span span;
  const char *text;
} Change;
typedef LIST(Change) ChangeList;

typedef struct {
  Frontend *frontend;
  Node *function;
  CXFile file;
  const SourceFile *source;
  Span span;
  LIST(Span) moved;
  ChangeList renamings;
  const char *defines, *undefines;
} Move;

// Empty unless the node's text is in the file and ends with `last`, which a macro's use does not.
static Span span_of(const Move *move, const Node *node, char last) {
  CXSourceRange extent = clang_getCursorExtent(node->cursor);
  CXFile files[2];
  Span span;
  clang_getExpansionLocation(clang_getRangeStart(extent), &files[0], NULL, NULL, &span.start);
  clang_getExpansionLocation(clang_getRangeEnd(extent), &files[1], NULL, NULL, &span.end);
  bool is_written = clang_File_isEqual(files[0], move->file) &&
                    clang_File_isEqual(files[1], move->file) && span.end > span.start &&
                    move->source->text[span.end - 1] == last;
  return is_written ? span : (Span){0, 0};
}

static bool is_within(const Move *move, Spot spot, Span span) {
  return clang_File_isEqual(spot.file, move->file) && spot.offset >= span.start &&
         spot.offset < span.end;
}

// Whether a declaration names nothing that would stay behind in the function.
static bool stands_alone(const Move *move, const Node *node, Span own) {
  if (clang_isReference(node->kind) || node->kind == CXCursor_DeclRefExpr) {
    CXCursor named = clang_getCanonicalCursor(clang_getCursorReferenced(node->cursor));
    Spot spot;
    clang_getExpansionLocation(clang_getCursorLocation(named), &spot.file, NULL, NULL,
                               &spot.offset);
    return !is_within(move, spot, move->span) || is_within(move, spot, own) ||
           (named.kind == CXCursor_VarDecl && symbol_of(move->frontend, named)->shared_name);
  }
  bool stands = true;
  EACH (index, node->children) {
    stands = stands && stands_alone(move, CHILD(node, index), own);
  }
  return stands;
}

typedef struct {
  CXCursor variable;
  const char *name, *shared_name;
  bool needs_macro;  // Some use of it is not spelled in the function.
  bool has_namesake; // Something else in the function has its name.
} Renaming;

static void rename_in(Move *move, const Node *node, Renaming *renaming) {
  Frontend *frontend = move->frontend;
  bool is_name = node->kind == CXCursor_DeclRefExpr || clang_isDeclaration(node->kind);
  if (is_name && clang_equalCursors(clang_getCursorReferenced(node->cursor), renaming->variable)) {
    Spot spot = spelled_at(clang_Cursor_getTranslationUnit(node->cursor),
                           clang_getCursorLocation(node->cursor), NULL);
    Change change = {{spot.offset, spot.offset + (unsigned)strlen(renaming->name)},
                     renaming->shared_name};
    if (is_within(move, spot, move->span)) {
      APPEND(frontend->arena, move->renamings, change);
    }
    renaming->needs_macro |= !is_within(move, spot, move->span);
  } else if (is_name || node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_MemberRef) {
    renaming->has_namesake |= !strcmp(spelling_of(frontend->arena, node->cursor), renaming->name);
  }
  // OpenMP's clauses may name it too.
  renaming->needs_macro |= directives_before(frontend, node) != NULL;
  EACH (index, node->children) {
    rename_in(move, CHILD(node, index), renaming);
  }
}

static void move_declaration(Move *move, const Node *statement) {
  Frontend *frontend = move->frontend;
  Arena *arena = frontend->arena;
  Span span = span_of(move, statement, ';');
  if (!span.end || !stands_alone(move, statement, span)) {
    return;
  }
  Move trial = *move;
  LIST(Renaming) renamings = {0};
  EACH (index, statement->children) {
    CXCursor variable = CHILD(statement, index)->cursor;
    if (variable.kind != CXCursor_VarDecl) {
      continue;
    }
    const Symbol *symbol = symbol_of(frontend, variable);
    Renaming renaming = {variable, symbol->name,
                         arena_format(arena, "%s_%s_%zu",
                                      spelling_of(arena, move->function->cursor), symbol->name,
                                      move->moved.count + 1),
                         false, false};
    rename_in(&trial, move->function, &renaming);
    if ((renaming.needs_macro && renaming.has_namesake) || symbol->thread_private != OPENMP_OFF) {
      return;
    }
    if (renaming.needs_macro) {
      trial.defines = arena_format(arena, "%s#define %s %s\n", trial.defines, renaming.name,
                                   renaming.shared_name);
      trial.undefines = arena_format(arena, "%s#undef %s\n", trial.undefines, renaming.name);
    }
    APPEND(arena, renamings, renaming);
  }
  *move = trial;
  APPEND(arena, move->moved, span);
  EACH (index, renamings) {
    symbol_of(frontend, renamings.items[index].variable)->shared_name =
        renamings.items[index].shared_name;
  }
}

static void move_declarations(Move *move, const Node *node) {
  const Node *last = node->kind == CXCursor_DeclStmt ? last_child(node) : NULL;
  if (last && last->kind == CXCursor_VarDecl &&
      clang_Cursor_getStorageClass(last->cursor) == CX_SC_Static) {
    move_declaration(move, node);
  }
  EACH (index, node->children) {
    move_declarations(move, CHILD(node, index));
  }
}

static int compare_changes(const void *left, const void *right) {
  unsigned a = ((const Change *)left)->span.start;
  unsigned b = ((const Change *)right)->span.start;
  return (a > b) - (a < b);
}

// A change that starts inside an earlier one is passed over.
static const char *changed_text(const Move *move, Span span, ChangeList changes) {
  Arena *arena = move->frontend->arena;
  qsort(changes.items, changes.count, sizeof *changes.items, compare_changes);
  const char *text = "";
  EACH (index, changes) {
    Change change = changes.items[index];
    if (change.span.start >= span.start && change.span.end <= span.end) {
      text = arena_format(arena, "%s%.*s%s", text, (int)(change.span.start - span.start),
                          move->source->text + span.start, change.text);
      span.start = change.span.end;
    }
  }
  return arena_format(arena, "%s%.*s", text, (int)(span.end - span.start),
                      move->source->text + span.start);
}

static unsigned count_lines(const char *text, Span span) {
  unsigned count = 0;
  for (unsigned offset = span.start; offset < span.end; offset++) {
    count += text[offset] == '\n';
  }
  return count;
}

static void rewrite_function(Move *move) {
  Arena *arena = move->frontend->arena;
  const char *text = move->source->text;
  const char *declarations = "";
  EACH (index, move->moved) {
    declarations = arena_format(arena, "%s%s\n", declarations,
                                changed_text(move, move->moved.items[index], move->renamings));
  }
  // Every line keeps its number.
  EACH (index, move->moved) {
    unsigned lines = count_lines(text, move->moved.items[index]);
    char *blank = memset(arena_allocate(arena, lines + 2), '\n', lines + 1);
    *blank = ';';
    APPEND(arena, move->renamings, ((Change){move->moved.items[index], blank}));
  }
  const char *replacement =
      arena_format(arena, "\n%s%s#line %u\n%s\n%s#line %u\n", declarations, move->defines,
                   count_lines(text, (Span){0, move->span.start}) + 1,
                   changed_text(move, move->span, move->renamings), move->undefines,
                   count_lines(text, (Span){0, move->span.end}) + 1);
  APPEND(arena, move->frontend->module->edits,
         ((SourceEdit){move->source, move->span.start, move->span.end, replacement}));
}

const char *share_local_static(Frontend *frontend, Symbol *variable) {
  Symbol *owner = symbol_of(frontend, clang_getCursorSemanticParent(variable->cursor));
  if (owner->has_moved_statics || !owner->tree) {
    return variable->shared_name;
  }
  owner->has_moved_statics = true;
  Move move = {.frontend = frontend, .function = owner->tree, .defines = "", .undefines = ""};
  clang_getExpansionLocation(clang_getCursorLocation(owner->cursor), &move.file, NULL, NULL, NULL);
  move.source = map_get(&frontend->sources, move.file);
  // A header is not copied.
  if (!map_has(&frontend->includes, move.file)) {
    move.span = span_of(&move, move.function, '}');
  }
  if (move.span.end) {
    move_declarations(&move, move.function);
  }
  if (move.moved.count) {
    rewrite_function(&move);
  }
  return variable->shared_name;
}
