// No name reaches a function's own static from outside it. So where the derivative has to share
// one, --embed copies the source, with the declaration moved ahead of the function. Macros around
// it there stand for what it names in the function.
//
//   double *weight(void) {                static double value_in_weight = 1;
//     static double value = 1;     =>     double *weight(void) {
//     return &value;                        return &value_in_weight;
//   }                                     }
#include <string.h>

#include "ir/edits.h"
#include "tool/frontend/openmp.h"
#include "tool/frontend/seams.h"

#define MOVE_ADVICE "move it out of its function, to file scope"

typedef struct {
  unsigned start, end;
} Span;

typedef struct {
  Frontend *frontend;
  Node *function;
  CXFile file;
  const SourceFile *source;
  Span span;
  unsigned destination;
} Home;

// The move of one declaration.
typedef struct {
  const Home *home;
  Span span;
  LIST(SourceEdit) renamings;
  const char *before, *after; // The directives around it in its new place.
} Move;

static Spot expanded_at(CXSourceLocation location) {
  Spot spot;
  clang_getExpansionLocation(location, &spot.file, NULL, NULL, &spot.offset);
  return spot;
}

// Empty unless the node's text is in the file and ends with `last`, which a macro's use does not.
static Span span_of(const Home *home, const Node *node, char last) {
  CXSourceRange extent = clang_getCursorExtent(node->cursor);
  Spot start = expanded_at(clang_getRangeStart(extent));
  Spot end = expanded_at(clang_getRangeEnd(extent));
  bool is_written = clang_File_isEqual(start.file, home->file) &&
                    clang_File_isEqual(end.file, home->file) && end.offset > start.offset &&
                    home->source->text[end.offset - 1] == last;
  return is_written ? (Span){start.offset, end.offset} : (Span){0, 0};
}

static bool is_within(const Home *home, Spot spot, Span span) {
  return clang_File_isEqual(spot.file, home->file) && spot.offset >= span.start &&
         spot.offset < span.end;
}

static Spot spelling_spot(const Node *node) {
  return spelled_at(clang_Cursor_getTranslationUnit(node->cursor),
                    clang_getCursorLocation(node->cursor), NULL);
}

// Every line keeps its number.
static const char *line_directive(const Home *home, unsigned offset) {
  CXTranslationUnit unit = clang_Cursor_getTranslationUnit(home->function->cursor);
  unsigned line;
  clang_getPresumedLocation(clang_getLocationForOffset(unit, home->file, offset), NULL, &line,
                            NULL);
  return arena_format(home->frontend->arena, "#line %u\n", line);
}

// The end of the directive, or else the token, at `text`.
static const char *past_item(const char *text) {
  const char *end = past_token(text);
  while (*text == '#' && *(end = past_blanks(end)) && *end != '\n') {
    end = past_token(end);
  }
  return end;
}

static const char *word_at(Arena *arena, const char *text) {
  text = past_blanks(text);
  return arena_format(arena, "%.*s", *text ? (int)(past_token(text) - text) : 0, text);
}

static unsigned end_of_previous_declaration(const Home *home) {
  CursorList declarations = unit_of(home->frontend, home->function->cursor)->declarations;
  unsigned offset = 0;
  EACH (index, declarations) {
    Spot end = expanded_at(clang_getRangeEnd(clang_getCursorExtent(declarations.items[index])));
    offset = is_within(home, end, (Span){offset, home->span.start + 1}) ? end.offset : offset;
  }
  return offset;
}

// Ahead of the function, and of the pragmas and macros that belong to it, such as `declare simd`.
static unsigned find_destination(const Home *home) {
  Arena *arena = home->frontend->arena;
  const char *text = home->source->text;
  const char *end = text + home->span.start;
  const char *first = end;
  StringList conditionals = {0};
  for (const char *at = text + end_of_previous_declaration(home); (at = past_blanks(at)) < end;
       at = past_item(at)) {
    const char *word = *at == '#' ? word_at(arena, at + 1) : "";
    if (starts_with(word, "if")) {
      APPEND(arena, conditionals, at);
    } else if (!strcmp(word, "endif") && conditionals.count) {
      const char *opening = conditionals.items[--conditionals.count];
      first = first < end && opening < first ? opening : first;
    } else if (is_one_of(word, "endif else elif include")) {
      first = end;
    } else if (first == end &&
               (strcmp(word, "pragma") != 0
                    ? *at == '_' || *at == '[' || (*at >= 'A' && *at <= 'z')
                    : is_one_of(word_at(arena, strstr(at, word) + strlen(word)), "omp acc"))) {
      first = at;
    }
  }
  return (unsigned)(first - text);
}

// Repeats the directives that the declaration moves past, if they change a macro. False if they
// cannot be repeated.
static bool carry_directives(Move *move) {
  Arena *arena = move->home->frontend->arena;
  const char *text = move->home->source->text;
  const char *saves = "", *directives = "", *restorations = "";
  int depth = 0;
  for (const char *at = text + move->home->destination;
       (at = past_blanks(at)) < text + move->span.start; at = past_item(at)) {
    const char *word = *at == '#' ? word_at(arena, at + 1) : "";
    const char *next = *word ? word_at(arena, strstr(at, word) + strlen(word)) : "";
    depth += starts_with(word, "if") - !strcmp(word, "endif");
    if (starts_with(word, "include") || ends_with(next, "_macro") || !strcmp(next, "pack") ||
        (depth < 0 && *saves)) {
      return false;
    }
    if (is_one_of(word, "define undef") && !strstr(saves, arena_format(arena, "\"%s\"", next))) {
      saves = arena_format(arena, "%s#pragma push_macro(\"%s\")\n", saves, next);
      restorations = arena_format(arena, "%s#pragma pop_macro(\"%s\")\n", restorations, next);
    }
    if (is_one_of(word, "define undef endif") || starts_with(word, "if") ||
        starts_with(word, "el")) {
      directives = arena_format(arena, "%s%.*s\n", directives, (int)(past_item(at) - at), at);
    }
  }
  for (; depth > 0; depth--) {
    restorations = arena_format(arena, "#endif\n%s", restorations);
  }
  move->before = *saves ? arena_format(arena, "%s%s", saves, directives) : "";
  move->after = *saves ? restorations : "";
  return true;
}

static void carry(Move *move, const char *name, const char *meaning) {
  Arena *arena = move->home->frontend->arena;
  const char *definition = arena_format(arena, "#define %s %s\n", name, meaning);
  if (!strstr(move->before, definition)) {
    move->before = arena_format(arena, "%s%s", move->before, definition);
    move->after = arena_format(arena, "#undef %s\n%s", name, move->after);
  }
}

// Takes along what the declaration names in the function. False if something has to stay behind.
static bool carry_names(Move *move, const Node *node) {
  const Home *home = move->home;
  Frontend *frontend = home->frontend;
  Arena *arena = frontend->arena;
  const char *token = node->kind == CXCursor_StringLiteral ? first_token(arena, node->cursor) : "";
  if (is_one_of(token, "__func__ __FUNCTION__ __PRETTY_FUNCTION__")) {
    carry(move, token, arena_format(arena, "\"%s\"", spelling_of(arena, home->function->cursor)));
  }
  bool is_carried = true;
  EACH (index, node->children) {
    is_carried = is_carried && carry_names(move, CHILD(node, index));
  }
  if (!is_carried || (!clang_isReference(node->kind) && node->kind != CXCursor_DeclRefExpr)) {
    return is_carried;
  }
  CXCursor named = clang_getCanonicalCursor(clang_getCursorReferenced(node->cursor));
  Spot spot = expanded_at(clang_getCursorLocation(named));
  if (!is_within(home, spot, home->span) || is_within(home, spot, move->span)) {
    return true;
  }
  const char *name = spelling_of(arena, named);
  CXType type = canonical_type_of(named);
  if (named.kind == CXCursor_EnumConstantDecl) {
    carry(move, name, arena_format(arena, "(%lld)", clang_getEnumConstantDeclValue(named)));
    return true;
  }
  if (named.kind == CXCursor_TypedefDecl && type.kind <= CXType_LastBuiltin) {
    carry(move, name, take_string(arena, clang_getTypeSpelling(type)));
    return true;
  }
  if (named.kind != CXCursor_VarDecl || clang_Cursor_getStorageClass(named) != CX_SC_Static) {
    return false;
  }
  Symbol *other = symbol_of(frontend, named);
  share_local_static(frontend, other);
  if (other->shared_name && !is_within(home, spelling_spot(node), move->span)) {
    carry(move, name, other->shared_name);
  }
  return other->shared_name != NULL;
}

typedef struct {
  Symbol *variable;
  const char *shared_name;
  bool needs_macro;  // Some use of it is not spelled in the function.
  bool has_namesake; // Something else in the function has its name.
} Renaming;

static void rename_in(Move *move, const Node *node, Renaming *renaming) {
  const Home *home = move->home;
  const char *name = renaming->variable->name;
  bool is_name = node->kind == CXCursor_DeclRefExpr || clang_isDeclaration(node->kind);
  if (is_name &&
      clang_equalCursors(clang_getCursorReferenced(node->cursor), renaming->variable->cursor)) {
    Spot spot = spelling_spot(node);
    if (is_within(home, spot, (Span){move->span.start, home->span.end})) {
      APPEND(home->frontend->arena, move->renamings,
             ((SourceEdit){home->source, spot.offset, spot.offset + (unsigned)strlen(name),
                           renaming->shared_name}));
    } else {
      renaming->needs_macro = true;
    }
  } else if (is_name || node->kind == CXCursor_MemberRefExpr || node->kind == CXCursor_MemberRef) {
    renaming->has_namesake |= !strcmp(spelling_of(home->frontend->arena, node->cursor), name);
  }
  // OpenMP's clauses may name it too.
  renaming->needs_macro |= directives_before(home->frontend, node) != NULL;
  EACH (index, node->children) {
    rename_in(move, CHILD(node, index), renaming);
  }
}

static void replace(const Home *home, Span span, const char *lines) {
  Arena *arena = home->frontend->arena;
  APPEND(arena, home->frontend->module->edits,
         ((SourceEdit){home->source, span.start, span.end,
                       arena_format(arena, "\n%s%s", lines, line_directive(home, span.end))}));
}

// Null, or else advice.
static const char *move_declaration(const Home *home, const Node *statement) {
  Frontend *frontend = home->frontend;
  Arena *arena = frontend->arena;
  Move move = {.home = home, .span = span_of(home, statement, ';')};
  if (!move.span.end) {
    return "a macro declares it: declare it at file scope instead, and let the macro use that";
  }
  if (!carry_directives(&move) || !carry_names(&move, statement)) {
    return MOVE_ADVICE ", with the types, names and headers that its declaration needs";
  }
  const char *defines = statement->parent->kind == CXCursor_CompoundStmt ? "" : ";\n";
  const char *undefines = "";
  LIST(Renaming) renamings = {0};
  EACH (index, statement->children) {
    if (CHILD(statement, index)->kind != CXCursor_VarDecl) {
      continue;
    }
    Symbol *variable = symbol_of(frontend, CHILD(statement, index)->cursor);
    const char *wish =
        arena_format(arena, "%s_in_%s", variable->name, spelling_of(arena, home->function->cursor));
    Renaming renaming = {variable, fresh_name(frontend, wish, variable->name), false, false};
    rename_in(&move, home->function, &renaming);
    if ((renaming.needs_macro && renaming.has_namesake) || variable->thread_private != OPENMP_OFF) {
      return MOVE_ADVICE;
    }
    if (renaming.needs_macro) {
      carry(&move, variable->name, renaming.shared_name);
      defines =
          arena_format(arena, "%s#define %s %s\n", defines, variable->name, renaming.shared_name);
      undefines = arena_format(arena, "%s#undef %s\n", undefines, variable->name);
    }
    APPEND(arena, renamings, renaming);
  }
  EACH (index, move.renamings) {
    APPEND(arena, frontend->module->edits, move.renamings.items[index]);
  }
  const char *text = edited_text(frontend->module, home->source, move.span.start, move.span.end);
  replace(home, (Span){home->destination, home->destination},
          arena_format(arena, "%s%s%s\n%s", move.before, line_directive(home, move.span.start),
                       text, move.after));
  replace(home, move.span, defines);
  if (*undefines) {
    replace(home, (Span){home->span.end, home->span.end}, undefines);
  }
  EACH (index, renamings) {
    renamings.items[index].variable->shared_name = renamings.items[index].shared_name;
  }
  return NULL;
}

static const Node *node_declaring(const Node *node, CXCursor variable) {
  const Node *found = clang_equalCursors(node->cursor, variable) ? node : NULL;
  for (size_t index = 0; !found && index < node->children.count; index++) {
    found = node_declaring(CHILD(node, index), variable);
  }
  return found;
}

const char *share_local_static(Frontend *frontend, Symbol *variable) {
  if (variable->shared_name) {
    return NULL;
  }
  const Symbol *owner = symbol_of(frontend, clang_getCursorSemanticParent(variable->cursor));
  Home home = {.frontend = frontend,
               .function = owner->tree,
               .file = expanded_at(clang_getCursorLocation(owner->cursor)).file};
  home.source = map_get(&frontend->sources, home.file);
  const Node *declaration = owner->tree ? node_declaring(owner->tree, variable->cursor) : NULL;
  // A header is not copied.
  if (declaration && !map_has(&frontend->includes, home.file)) {
    home.span = span_of(&home, home.function, '}');
  }
  if (!home.span.end) {
    return MOVE_ADVICE;
  }
  home.destination = find_destination(&home);
  return move_declaration(&home, declaration->parent);
}
