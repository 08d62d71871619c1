// Finds out whether a parallel region gives the same result with any number of threads. It does if
// all its work is divided among them, and no thread carries anything from one piece of work to the
// next but a partial sum. When unsure, it depends on its team.
#include <string.h>

#include "tool/frontend/openmp.h"

static const Reason none;

static Reason because(Frontend *frontend, Node *node, const char *format, CXCursor subject) {
  const char *name = spelling_of(frontend->arena, subject);
  const char *hole = strstr(format, "%s");
  return (Reason){
      hole ? arena_format(frontend->arena, "%.*s%s%s", (int)(hole - format), format, name, hole + 2)
           : format,
      node_location(frontend, node)};
}

static bool is_team_query(const char *name) {
  return is_one_of(name, "omp_get_thread_num omp_get_num_threads omp_in_parallel omp_get_level "
                         "omp_get_active_level omp_get_ancestor_thread_num omp_get_team_size");
}

static bool is_thread_local(Frontend *frontend, CXCursor variable) {
  return variable.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(variable) &&
         (clang_getCursorTLSKind(variable) != CXTLS_None ||
          symbol_of(frontend, variable)->thread_private != OPENMP_OFF);
}

typedef struct {
  Frontend *frontend;
  Map seen; // Symbols.
  SymbolList thread_locals;
  Reason reason;
} Walk;

static void note(Walk *walk, Reason reason) {
  walk->reason = walk->reason.text ? walk->reason : reason;
}

static void walk_node(Walk *walk, Node *node, bool is_in_region);

static void walk_function(Walk *walk, Symbol *function) {
  if (function->is_defined && map_add(&walk->seen, function) && tree_of(walk->frontend, function)) {
    walk_node(walk, function->tree, false);
  }
}

// Returns whether what they govern is within a parallel region of its own function.
static bool walk_directives(Walk *walk, Directive *directive, bool is_in_region) {
  for (; directive; directive = directive->inner) {
    if ((directive->constructs & OPENMP_PARALLEL) && map_add(&walk->seen, directive)) {
      note(walk, find_team_dependence(walk->frontend, directive));
    }
    is_in_region |= (directive->constructs & OPENMP_PARALLEL) != 0;
    if (!is_in_region && (directive->constructs & (OPENMP_DIVIDES | OPENMP_BARRIER))) {
      note(walk, (Reason){"this works with the team of its caller", directive->location});
    }
  }
  return is_in_region;
}

static void walk_node(Walk *walk, Node *node, bool is_in_region) {
  Frontend *frontend = walk->frontend;
  is_in_region = walk_directives(walk, directives_before(frontend, node), is_in_region);
  walk_directives(walk, directives_ending(frontend, node), is_in_region);
  CXCursor named = node->kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(node->cursor)
                                                      : clang_getNullCursor();
  if (named.kind == CXCursor_FunctionDecl) {
    Symbol *function = symbol_of(frontend, named);
    if (is_team_query(function->name)) {
      note(walk, because(frontend, node, "'%s' answers differently in a team", named));
    }
    walk_function(walk, function);
  } else if (is_thread_local(frontend, named) && map_add(&walk->seen, symbol_of(frontend, named))) {
    note(walk, because(frontend, node, "each thread has its own '%s'", named));
    APPEND(frontend->arena, walk->thread_locals, symbol_of(frontend, named));
  }
  for (size_t index = 0;
       node->kind == CXCursor_CallExpr && !named_callee(node) && index < frontend->defined.count;
       index++) {
    Symbol *function = frontend->defined.items[index];
    if (function->is_address_taken) {
      walk_function(walk, function);
    }
  }
  EACH (index, node->children) {
    walk_node(walk, CHILD(node, index), is_in_region);
  }
}

static Walk start_walk(Frontend *frontend) {
  return (Walk){.frontend = frontend, .seen = {.arena = frontend->arena}};
}

bool function_uses_team(Frontend *frontend, Symbol *function) {
  Walk walk = start_walk(frontend);
  walk_function(&walk, function);
  return walk.reason.text || is_team_query(function->name);
}

SymbolList thread_locals_in(Frontend *frontend, Node *node) {
  Walk walk = start_walk(frontend);
  walk_node(&walk, node, true);
  return walk.thread_locals;
}

// The element or variable that a name is the base of.
static Node *whole_object(Node *name) {
  Node *object = name;
  for (Node *user = name->parent;; user = user->parent) {
    if (user->kind == CXCursor_ArraySubscriptExpr && without_wrappers(CHILD(user, 0)) == object) {
      object = user;
    } else if (user->kind != CXCursor_ParenExpr && !is_implicit_cast(user)) {
      return object;
    }
  }
}

static Node *user_of(const Node *node) {
  Node *user = node->parent;
  return user->kind == CXCursor_ParenExpr || is_implicit_cast(user) ? user_of(user) : user;
}

static bool combines_by(const Node *user, const Node *operand, char operation) {
  bool is_first = user->children.count && without_wrappers(CHILD(user, 0)) == operand;
  switch (binary_operator(user)) {
  case CXBinaryOperator_Add:
  case CXBinaryOperator_AddAssign:
    return operation == '+';
  case CXBinaryOperator_Sub:
  case CXBinaryOperator_SubAssign:
    return operation == '+' && is_first;
  case CXBinaryOperator_Mul:
  case CXBinaryOperator_MulAssign:
    return operation == '*';
  case CXBinaryOperator_Div:
  case CXBinaryOperator_DivAssign:
    return operation == '*' && is_first;
  default: {
    const Node *callee = user->kind == CXCursor_CallExpr ? named_callee(user) : NULL;
    CXString name = clang_getCursorSpelling(callee ? callee->cursor : clang_getNullCursor());
    bool is_addend = is_one_of(clang_getCString(name), "fma fmaf fmal") &&
                     without_wrappers(last_child(user)) == operand;
    clang_disposeString(name);
    return operation == '+' && is_addend;
  }
  }
}

// Whether a use only adds to the variable, or multiplies it: `s += e`, `s++`, `s = a + s + b`.
static bool is_update(Frontend *frontend, Node *name, CXCursor variable, char operation) {
  Node *operand = whole_object(name);
  Node *user = user_of(operand);
  enum CXUnaryOperatorKind step = unary_operator(user);
  bool is_target = user->children.count && without_wrappers(CHILD(user, 0)) == operand;
  if (user->kind == CXCursor_CompoundAssignOperator ||
      (step >= CXUnaryOperator_PostInc && step <= CXUnaryOperator_PreDec)) {
    return is_target && (step ? operation == '+' : combines_by(user, operand, operation)) &&
           !clang_isExpression(user_of(user)->kind);
  }
  while (user->kind != CXCursor_CompoundAssignOperator && combines_by(user, operand, operation)) {
    operand = user;
    user = user_of(user);
  }
  return binary_operator(user) == CXBinaryOperator_Assign &&
         uses_within(frontend->arena, CHILD(user, 0), variable).count == 1 &&
         uses_within(frontend->arena, CHILD(user, 1), variable).count == 1;
}

static Node *find_other_use(Frontend *frontend, Node *node, CXCursor variable, char operation) {
  NodeList uses = uses_within(frontend->arena, node, variable);
  EACH (index, uses) {
    if (!is_update(frontend, uses.items[index], variable, operation)) {
      return uses.items[index];
    }
  }
  return NULL;
}

// What one iteration, or one section, starts from.
static Node *piece_of_work(Frontend *frontend, const Directive *directive) {
  NodeList loops = directive->constructs & OPENMP_LOOP ? governed_loops(frontend->arena, directive)
                                                       : (NodeList){0};
  return loops.count ? last_child(loops.items[loops.count - 1]) : directive->statement;
}

static bool is_carried(Frontend *frontend, Node *work, CXCursor variable) {
  return may_change_within(frontend, work, variable) && is_read_on_entry(frontend, work, variable);
}

static Reason judge_clauses(Frontend *frontend, Directive *directive) {
  SharingList sharings = sharing_of(frontend, directive);
  Node *work = piece_of_work(frontend, directive);
  EACH (index, sharings) {
    Sharing sharing = sharings.items[index];
    // A sum or product that is looked at shows how the work was divided. Extremes are taken on
    // trust.
    Node *look = sharing.kind == SHARING_REDUCTION && is_one_of(sharing.operation, "+ - *")
                     ? find_other_use(frontend, work, sharing.variable,
                                      *sharing.operation == '*' ? '*' : '+')
                     : NULL;
    if (look) {
      return because(frontend, look, "this sees only one thread's part of '%s'", sharing.variable);
    }
    if ((sharing.kind == SHARING_FIRST || sharing.kind == SHARING_FIRST_AND_LAST) &&
        (directive->constructs & OPENMP_FOR) && is_carried(frontend, work, sharing.variable)) {
      return because(frontend, work,
                     "each thread carries its own '%s' from one iteration to the next",
                     sharing.variable);
    }
  }
  return none;
}

// The code of a region that every thread runs.
typedef struct {
  Frontend *frontend;
  Directive *region;
  SharingList own; // The variables that each thread has, so far.
  Map is_sum;      // By variable: it starts at 0 and is only added to.
  Map is_set;      // By variable: the common code gives it a value.
} Common;

static const void *key_of(const Common *common, CXCursor variable) {
  return cursor_key(&common->frontend->keys, variable);
}

static const Sharing *own_variable(const Common *common, const Node *node) {
  EACH (index, common->own) {
    if (names_variable(node, common->own.items[index].variable)) {
      return &common->own.items[index];
    }
  }
  return NULL;
}

static bool is_zero(const Node *node) {
  CXEvalResult result = clang_Cursor_Evaluate(node->cursor);
  CXEvalResultKind kind = result ? clang_EvalResult_getKind(result) : CXEval_UnExposed;
  bool is_zero = kind == CXEval_Int
                     ? clang_EvalResult_getAsLongLong(result) == 0
                     : kind == CXEval_Float && clang_EvalResult_getAsDouble(result) == 0;
  clang_EvalResult_dispose(result);
  return is_zero;
}

static void note_value(Common *common, CXCursor variable, const Node *value) {
  map_add(&common->is_set, key_of(common, variable));
  map_put(&common->is_sum, key_of(common, variable), value && is_zero(value) ? common : NULL);
}

static Reason judge_divided(Common *common, Directive *directive) {
  Frontend *frontend = common->frontend;
  Node *work = piece_of_work(frontend, directive);
  SharingList inner = sharing_of(frontend, directive);
  EACH (index, common->own) {
    Sharing own = common->own.items[index];
    const void *key = key_of(common, own.variable);
    bool is_scratch =
        convert_type(frontend, clang_getCursorType(own.variable))->kind > TYPE_POINTER &&
        own.kind == SHARING_PRIVATE && !map_has(&common->is_set, key);
    bool is_covered = is_scratch || own.kind == SHARING_REDUCTION;
    EACH (at, inner) {
      is_covered |= key_of(common, inner.items[at].variable) == key;
    }
    if (is_covered || !may_change_within(frontend, work, own.variable)) {
      continue;
    }
    if (map_has(&common->is_sum, key) && !find_other_use(frontend, work, own.variable, '+')) {
      common->own.items[index].operation = "+";
    } else if (is_read_on_entry(frontend, work, own.variable) ||
               is_read_after(frontend, directive->statement, common->region->statement,
                             own.variable)) {
      return because(frontend, work, "what this leaves in '%s' depends on the thread",
                     own.variable);
    }
  }
  return judge_clauses(frontend, directive);
}

static bool is_partial_sum(const Sharing *own) {
  return own && (own->kind == SHARING_REDUCTION || *own->operation);
}

// Whether all that it does is add partial sums to their totals.
static bool only_merges(const Common *common, Node *node) {
  bool merges = node->kind == CXCursor_CompoundStmt;
  for (size_t index = 0; merges && index < node->children.count; index++) {
    merges = only_merges(common, CHILD(node, index));
  }
  const Node *sum =
      binary_operator(node) == CXBinaryOperator_Assign ? without_wrappers(CHILD(node, 1)) : node;
  enum CXBinaryOperatorKind kind = binary_operator(sum);
  bool adds_to_target =
      sum == node
          ? kind == CXBinaryOperator_AddAssign
          : kind == CXBinaryOperator_Add &&
                names_variable(CHILD(sum, 0), clang_getCursorReferenced(CHILD(node, 0)->cursor));
  return merges || (adds_to_target && is_partial_sum(own_variable(common, CHILD(sum, 1))));
}

static bool is_harmless_call(Frontend *frontend, const Node *call) {
  const Node *name = named_callee(call);
  Symbol *callee = name ? symbol_of(frontend, clang_getCursorReferenced(name->cursor)) : NULL;
  const char *header = callee ? function_of(frontend, callee)->header : NULL;
  return callee && !callee->is_defined &&
         (is_one_of(callee->name, "malloc aligned_alloc free") ||
          (header && !strcmp(header, "<math.h>")));
}

// The part of an expression that it changes; null if it changes nothing.
static Node *target_of(const Node *node) {
  enum CXBinaryOperatorKind kind = binary_operator(node);
  enum CXUnaryOperatorKind step = unary_operator(node);
  bool changes = (kind >= CXBinaryOperator_Assign && kind <= CXBinaryOperator_OrAssign) ||
                 (step >= CXUnaryOperator_PostInc && step <= CXUnaryOperator_PreDec);
  return changes ? CHILD(node, 0) : NULL;
}

static Reason judge_common(Common *common, Node *node, Directive *directive) {
  Frontend *frontend = common->frontend;
  for (; directive; directive = directive->inner) {
    if (directive->constructs & OPENMP_DIVIDES) {
      return judge_divided(common, directive);
    }
    if ((directive->constructs & OPENMP_EXCLUSIVE) && only_merges(common, node)) {
      return none;
    }
  }
  const Node *target = target_of(node);
  const Sharing *own = own_variable(common, target ? target : node);
  bool is_reset =
      own && binary_operator(node) == CXBinaryOperator_Assign && own->kind != SHARING_REDUCTION;
  if ((target && !own) || (is_partial_sum(own) && !is_reset) ||
      (node->kind == CXCursor_CallExpr && !is_harmless_call(frontend, node))) {
    return because(frontend, node, "every thread does this", node->cursor);
  }
  if (node->kind == CXCursor_VarDecl && !clang_Cursor_hasVarDeclGlobalStorage(node->cursor)) {
    APPEND(frontend->arena, common->own, ((Sharing){node->cursor, SHARING_PRIVATE, "", NULL}));
  }
  if (target || initializer_of(node)) {
    note_value(common, target ? own->variable : node->cursor,
               is_reset || !target ? last_child(node) : NULL);
  }
  for (size_t index = is_reset; index < node->children.count; index++) {
    Reason reason =
        judge_common(common, CHILD(node, index), directives_before(frontend, CHILD(node, index)));
    if (reason.text) {
      return reason;
    }
  }
  return none;
}

Reason find_team_dependence(Frontend *frontend, Directive *region) {
  // A region that leads back to itself is judged by the rest of what it does.
  Reason *known = map_get(&frontend->team_dependences, region);
  if (known) {
    return *known;
  }
  known = NEW(frontend->arena, Reason);
  map_put(&frontend->team_dependences, region, known);
  Walk walk = start_walk(frontend);
  walk_node(&walk, region->statement, true);
  note(&walk, judge_clauses(frontend, region));
  if (!(region->constructs & OPENMP_DIVIDES)) {
    Map empty = {.arena = frontend->arena};
    Common common = {frontend, region, sharing_of(frontend, region), empty, empty};
    note(&walk, judge_common(&common, region->statement, region->inner));
  }
  return *known = walk.reason;
}
