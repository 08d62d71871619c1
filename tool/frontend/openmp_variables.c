// Which variables an OpenMP construct makes private, and where their values are read. These are
// questions about the syntax, so they say "read" or "changed" when unsure.
#include <string.h>

#include "tool/frontend/openmp.h"

typedef struct {
  Arena *arena;
  const char *name;
  CXCursor found;
} Search;

static enum CXChildVisitResult match_name(CXCursor cursor, CXCursor parent, CXClientData data) {
  (void)parent;
  Search *search = data;
  bool is_named = cursor.kind == CXCursor_VarDecl || cursor.kind == CXCursor_ParmDecl ||
                  cursor.kind == CXCursor_EnumConstantDecl || cursor.kind == CXCursor_FunctionDecl;
  if (is_named && !strcmp(spelling_of(search->arena, cursor), search->name)) {
    search->found = cursor;
  }
  return cursor.kind == CXCursor_EnumDecl ? CXChildVisit_Recurse : CXChildVisit_Continue;
}

CXCursor find_declaration(Frontend *frontend, const Node *statement, const char *name) {
  Search search = {frontend->arena, name, clang_getNullCursor()};
  const Node *node = statement;
  for (; node->parent && clang_Cursor_isNull(search.found); node = node->parent) {
    for (size_t index = 0; CHILD(node->parent, index) != node; index++) {
      CXCursor earlier = CHILD(node->parent, index)->cursor;
      if (earlier.kind == CXCursor_DeclStmt) {
        clang_visitChildren(earlier, match_name, &search);
      } else if (earlier.kind == CXCursor_ParmDecl) {
        match_name(earlier, earlier, &search);
      }
    }
  }
  if (clang_Cursor_isNull(search.found)) {
    clang_visitChildren(
        clang_getTranslationUnitCursor(clang_Cursor_getTranslationUnit(node->cursor)), match_name,
        &search);
  }
  return search.found;
}

static bool is_same_variable(CXCursor a, CXCursor b) {
  return clang_equalCursors(clang_getCanonicalCursor(a), clang_getCanonicalCursor(b));
}

bool names_variable(const Node *node, CXCursor variable) {
  node = without_wrappers((Node *)node);
  return node->kind == CXCursor_DeclRefExpr &&
         is_same_variable(clang_getCursorReferenced(node->cursor), variable);
}

bool declares(const Node *node, CXCursor variable) {
  bool found = node->kind == CXCursor_VarDecl && is_same_variable(node->cursor, variable);
  for (size_t index = 0; !found && index < node->children.count; index++) {
    found = declares(CHILD(node, index), variable);
  }
  return found;
}

static void find_names(Arena *arena, Node *node, NodeList *names) {
  if (node->kind == CXCursor_DeclRefExpr) {
    APPEND(arena, *names, node);
  }
  EACH (index, node->children) {
    find_names(arena, CHILD(node, index), names);
  }
}

NodeList uses_within(Arena *arena, Node *node, CXCursor variable) {
  NodeList names = {0};
  find_names(arena, node, &names);
  size_t count = 0;
  EACH (index, names) {
    names.items[count] = names.items[index];
    count += names_variable(names.items[index], variable);
  }
  names.count = count;
  return names;
}

bool may_change_within(Frontend *frontend, Node *node, CXCursor variable) {
  NodeList uses = uses_within(frontend->arena, node, variable);
  EACH (index, uses) {
    if (use_may_write(frontend, uses.items[index])) {
      return true;
    }
  }
  return false;
}

static bool is_assignment(const Node *node) {
  return node->kind == CXCursor_BinaryOperator && binary_operator(node) == CXBinaryOperator_Assign;
}

CXCursor loop_variable(const Node *loop) {
  Node *start = without_wrappers(CHILD(loop, 0));
  return start->kind == CXCursor_DeclStmt ? last_child(start)->cursor
         : is_assignment(start)
             ? clang_getCursorReferenced(without_wrappers(CHILD(start, 0))->cursor)
             : clang_getNullCursor();
}

static Sharing *find_sharing(SharingList sharings, CXCursor variable) {
  EACH (index, sharings) {
    if (is_same_variable(sharings.items[index].variable, variable)) {
      return &sharings.items[index];
    }
  }
  return NULL;
}

static void add_listed(Frontend *frontend, Directive *directive, const Clause *clause,
                       SharingList *sharings) {
  static const char *const names[] = {
      [SHARING_PRIVATE] = "private",  [SHARING_FIRST] = "firstprivate",
      [SHARING_LAST] = "lastprivate", [SHARING_FIRST_AND_LAST] = "",
      [SHARING_LINEAR] = "linear",    [SHARING_REDUCTION] = "reduction",
      [SHARING_COPY_IN] = "copyin",   [SHARING_COPY_OUT] = "copyprivate"};
  // A scan gives each iteration the total so far, as one variable for all does.
  if (starts_with(clause->modifier, "inscan")) {
    return;
  }
  SharingKind kind = SHARING_PRIVATE;
  while (kind <= SHARING_COPY_OUT && strcmp(names[kind], clause->name) != 0) {
    kind++;
  }
  for (size_t index = 0; kind <= SHARING_COPY_OUT && index < clause->items.count; index++) {
    const char *item = clause->items.items[index];
    const char *name = arena_format(frontend->arena, "%.*s", (int)strcspn(item, " ["), item);
    CXCursor variable = find_declaration(frontend, directive->statement, name);
    Sharing *listed = find_sharing(*sharings, variable);
    const char *comma = strrchr(clause->modifier, ',');
    if (variable.kind != CXCursor_VarDecl && variable.kind != CXCursor_ParmDecl) {
      directive->obstacle = arena_format(frontend->arena, "'%s' in an OpenMP clause", item);
    } else if (listed) {
      listed->kind = SHARING_FIRST_AND_LAST;
    } else {
      APPEND(frontend->arena, *sharings,
             ((Sharing){variable, kind, comma ? past_blanks(comma + 1) : clause->modifier,
                        strchr(item, '[')}));
    }
  }
}

static bool is_listed_in(const Directive *directive, const char *clauses, const char *name) {
  EACH (index, directive->clauses) {
    const Clause *clause = &directive->clauses.items[index];
    for (size_t at = 0; is_one_of(clause->name, clauses) && at < clause->items.count; at++) {
      if (starts_with_name(clause->items.items[at], name)) {
        return true;
      }
    }
  }
  return false;
}

// Whether the threads round a task share the variable, in which case the task does too.
static bool is_shared_outside(Frontend *frontend, const Directive *task, CXCursor variable) {
  for (const Node *node = task->statement; node; node = node->parent) {
    for (Directive *outer = directives_before(frontend, node); outer && outer != task;
         outer = outer->inner) {
      if (declares(node, variable) || find_sharing(sharing_of(frontend, outer), variable)) {
        return false;
      }
      if (outer->constructs & OPENMP_PARALLEL) {
        return true;
      }
    }
  }
  return clang_Cursor_hasVarDeclGlobalStorage(variable) == 1;
}

static bool is_copied_by_default(Frontend *frontend, const Directive *directive,
                                 CXCursor variable) {
  const char *name = spelling_of(frontend->arena, variable);
  if (is_listed_in(directive, "shared in_reduction map", name) ||
      is_listed_in(directive, "default", "shared") || declares(directive->statement, variable)) {
    return false;
  }
  if (is_listed_in(directive, "default", "private") ||
      is_listed_in(directive, "default", "firstprivate")) {
    return true;
  }
  if (directive->constructs & OPENMP_TARGET) {
    return !find_clause(directive, "defaultmap") &&
           convert_type(frontend, clang_getCursorType(variable))->kind <= TYPE_POINTER;
  }
  return (directive->constructs & (OPENMP_TASK | OPENMP_PARALLEL)) == OPENMP_TASK &&
         !is_shared_outside(frontend, directive, variable);
}

SharingList sharing_of(Frontend *frontend, Directive *directive) {
  Arena *arena = frontend->arena;
  SharingList sharings = {0};
  EACH (index, directive->clauses) {
    add_listed(frontend, directive, &directive->clauses.items[index], &sharings);
  }
  NodeList loops =
      directive->constructs & OPENMP_LOOP ? governed_loops(arena, directive) : (NodeList){0};
  EACH (index, loops) {
    CXCursor variable = loop_variable(loops.items[index]);
    if (!clang_Cursor_isNull(variable) && !declares(loops.items[index], variable) &&
        !find_sharing(sharings, variable)) {
      SharingKind kind = directive->constructs & OPENMP_SIMD ? SHARING_LAST : SHARING_PRIVATE;
      APPEND(arena, sharings, ((Sharing){variable, kind, "", NULL}));
    }
  }
  NodeList names = {0};
  if ((directive->constructs & (OPENMP_TASK | OPENMP_TARGET)) ||
      find_clause(directive, "default")) {
    find_names(arena, directive->statement, &names);
  }
  EACH (index, names) {
    CXCursor variable = clang_getCursorReferenced(names.items[index]->cursor);
    if ((variable.kind == CXCursor_VarDecl || variable.kind == CXCursor_ParmDecl) &&
        !find_sharing(sharings, variable) && use_may_write(frontend, names.items[index]) &&
        is_copied_by_default(frontend, directive, variable)) {
      APPEND(arena, sharings, ((Sharing){variable, SHARING_FIRST, "", NULL}));
    }
  }
  return sharings;
}

// What first becomes of a variable's value in some code.
typedef enum { FATE_UNTOUCHED, FATE_READ, FATE_REPLACED } Fate;

static bool has_jump(const Node *node) {
  bool found = node->kind == CXCursor_BreakStmt || node->kind == CXCursor_ContinueStmt ||
               node->kind == CXCursor_GotoStmt || node->kind == CXCursor_IndirectGotoStmt;
  bool is_loop = node->kind == CXCursor_ForStmt || node->kind == CXCursor_WhileStmt;
  for (size_t index = 0; !found && !is_loop && index < node->children.count; index++) {
    found = has_jump(CHILD(node, index));
  }
  return found;
}

static Fate fate_in(Frontend *frontend, const Node *node, CXCursor variable);

// Over the children of `node` from `first` on, of which those before `certain` always run.
static Fate fate_in_children(Frontend *frontend, const Node *node, size_t first, size_t certain,
                             CXCursor variable) {
  bool may_have_left = false;
  for (size_t index = first; index < node->children.count; index++) {
    Fate fate = fate_in(frontend, CHILD(node, index), variable);
    if (fate == FATE_READ || (fate == FATE_REPLACED && index < certain)) {
      return fate == FATE_REPLACED && may_have_left ? FATE_UNTOUCHED : fate;
    }
    may_have_left |= has_jump(CHILD(node, index));
  }
  return FATE_UNTOUCHED;
}

static bool is_made_private(Frontend *frontend, const Node *node, CXCursor variable) {
  for (Directive *directive = directives_before(frontend, node); directive;
       directive = directive->inner) {
    const Sharing *sharing = find_sharing(sharing_of(frontend, directive), variable);
    if (sharing && sharing->kind == SHARING_PRIVATE) {
      return true;
    }
  }
  return false;
}

static Fate fate_in(Frontend *frontend, const Node *node, CXCursor variable) {
  if (is_made_private(frontend, node, variable)) {
    return FATE_UNTOUCHED;
  }
  if (node->kind == CXCursor_DeclRefExpr || node->kind == CXCursor_VarDecl) {
    if (names_variable(node, variable) || declares(node, variable)) {
      return node->kind == CXCursor_VarDecl ? FATE_REPLACED : FATE_READ;
    }
  }
  if (is_assignment(node) && names_variable(CHILD(node, 0), variable)) {
    return fate_in(frontend, CHILD(node, 1), variable) == FATE_READ ? FATE_READ : FATE_REPLACED;
  }
  enum CXBinaryOperatorKind kind = binary_operator(node);
  bool branches = kind == CXBinaryOperator_LAnd || kind == CXBinaryOperator_LOr ||
                  node->kind == CXCursor_ConditionalOperator ||
                  (clang_isStatement(node->kind) && node->kind != CXCursor_CompoundStmt &&
                   node->kind != CXCursor_DeclStmt);
  Fate fate = fate_in_children(frontend, node, 0, branches ? 1 : node->children.count, variable);
  bool is_replaced_either_way = fate == FATE_UNTOUCHED && node->kind == CXCursor_IfStmt &&
                                node->children.count == 3 &&
                                fate_in(frontend, CHILD(node, 1), variable) == FATE_REPLACED &&
                                fate_in(frontend, CHILD(node, 2), variable) == FATE_REPLACED;
  return is_replaced_either_way ? FATE_REPLACED : fate;
}

bool is_read_on_entry(Frontend *frontend, const Node *node, CXCursor variable) {
  return fate_in(frontend, node, variable) == FATE_READ;
}

typedef struct {
  Frontend *frontend;
  const Node *statement;
  CXCursor variable;
  bool is_past_label;
} Escape;

// Whether a use outside the statement may be reached in a way that the syntax does not show:
// through the variable's address, or by a jump.
static bool has_hidden_use(Escape *escape, const Node *node) {
  if (node == escape->statement || is_made_private(escape->frontend, node, escape->variable)) {
    return false;
  }
  escape->is_past_label |= node->kind == CXCursor_LabelStmt;
  if (node->kind == CXCursor_DeclRefExpr && names_variable(node, escape->variable)) {
    return escape->is_past_label || unary_operator(node->parent) == CXUnaryOperator_AddrOf ||
           (is_array_type(canonical_type_of(node->cursor)) &&
            !is_pointer_variable(escape->variable) &&
            node->parent->parent->kind != CXCursor_ArraySubscriptExpr);
  }
  bool found = false;
  for (size_t index = 0; !found && index < node->children.count; index++) {
    found = has_hidden_use(escape, CHILD(node, index));
  }
  return found;
}

bool is_read_after(Frontend *frontend, const Node *statement, const Node *scope,
                   CXCursor variable) {
  if (clang_Cursor_hasVarDeclGlobalStorage(variable) == 1 ||
      has_hidden_use(&(Escape){frontend, statement, variable, false}, scope)) {
    return true;
  }
  for (const Node *node = statement; node != scope; node = node->parent) {
    const Node *parent = node->parent;
    size_t position = 0;
    while (CHILD(parent, position) != node) {
      position++;
    }
    Fate fate = FATE_UNTOUCHED;
    if (parent->kind == CXCursor_CompoundStmt) {
      fate = fate_in_children(frontend, parent, position + 1, parent->children.count, variable);
    } else if (parent->kind == CXCursor_ForStmt || parent->kind == CXCursor_WhileStmt ||
               parent->kind == CXCursor_DoStmt) {
      fate = fate_in_children(frontend, parent, parent->children.count == 4, 0, variable);
    }
    if (fate != FATE_UNTOUCHED) {
      return fate == FATE_READ;
    }
  }
  return false;
}
