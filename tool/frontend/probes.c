// The markers that <gad/diagnostics.h> leaves for gadc: checks them all, and lowers those that are
// selected. Of the others nothing is lowered but the value, and that only if it is used.
#include <fnmatch.h>
#include <string.h>

#include "ir/probe.h"
#include "tool/frontend/lowering.h"

// Positions among a call's children, of which the first is the callee.
enum { AT_NAME = 1, AT_VALUE, AT_REDUCER, AT_METADATA };
enum { AT_TAPPED = 1, AT_LENGTH };
enum { MOST_PAIRS = 8 };

static bool find_kind(Frontend *frontend, const Node *node, ProbeKind *kind) {
  static const char *const markers[] = {[PROBE_DIAGNOSTIC] = "gad_marker_diagnostic",
                                        [PROBE_METRIC] = "gad_marker_metric",
                                        [PROBE_TAP] = "gad_marker_tap",
                                        [PROBE_TAP_ARRAY] = "gad_marker_tap_array"};
  const Node *callee = node->kind == CXCursor_CallExpr ? named_callee(node) : NULL;
  const char *name =
      callee ? symbol_of(frontend, clang_getCursorReferenced(callee->cursor))->name : "";
  for (*kind = PROBE_DIAGNOSTIC; *kind <= PROBE_TAP_ARRAY; ++*kind) {
    if (!strcmp(name, markers[*kind])) {
      return node->children.count > AT_VALUE;
    }
  }
  return false;
}

bool is_tap_callback(Frontend *frontend, const Node *name) {
  const Node *argument = name;
  while (argument->parent->kind == CXCursor_ParenExpr || is_implicit_cast(argument->parent)) {
    argument = argument->parent;
  }
  ProbeKind kind;
  return find_kind(frontend, argument->parent, &kind) && kind >= PROBE_TAP &&
         last_child(argument->parent) == argument;
}

static void reject(Frontend *frontend, int code, Node *node, const char *message,
                   const char *advice) {
  report_error(frontend->diagnostics, code, node_location(frontend, node), "%s", message);
  report_note(frontend->diagnostics, node_location(frontend, node), "%s", advice);
}

// Null unless it is a string literal with something in it.
static const char *name_of(Frontend *frontend, const Node *call) {
  const Node *literal = without_wrappers(CHILD(call, AT_NAME));
  CXEvalResult result = literal->kind == CXCursor_StringLiteral
                            ? clang_Cursor_Evaluate(CHILD(call, AT_NAME)->cursor)
                            : NULL;
  const char *text = result && clang_EvalResult_getKind(result) == CXEval_StrLiteral
                         ? clang_EvalResult_getAsStr(result)
                         : "";
  const char *name = *text ? arena_format(frontend->arena, "%s", text) : NULL;
  clang_EvalResult_dispose(result);
  return name;
}

static Reducer reducer_of(const Node *call) {
  int64_t number = 0;
  bool is_known = call->children.count > AT_REDUCER &&
                  evaluate_integer(CHILD(call, AT_REDUCER), &number) && number >= REDUCER_MEAN &&
                  number <= REDUCER_SUM;
  return is_known ? (Reducer)number : REDUCER_NONE;
}

void survey_probe(Frontend *frontend, Node *call) {
  ProbeKind kind;
  const char *name =
      find_kind(frontend, call, &kind) && kind < PROBE_TAP ? name_of(frontend, call) : NULL;
  if (!name) {
    return;
  }
  if (!reducer_of(call)) {
    reject(frontend, ERROR_PROBE_REDUCER, call,
           arena_format(frontend->arena, "the reducer of '%s' is missing or unknown", name),
           "follow the value with GAD_MEAN, GAD_MIN, GAD_MAX or GAD_SUM");
    return;
  }
  const void *key = name_key(&frontend->keys, name);
  Node *first = map_get(&frontend->reports, key);
  if (!first) {
    map_put(&frontend->reports, key, call);
    APPEND(frontend->arena, frontend->report_names, name);
  } else if (reducer_of(first) != reducer_of(call)) {
    report_error(frontend->diagnostics, ERROR_PROBE_TWO_REDUCERS, node_location(frontend, call),
                 "'%s' has two reducers, %s and %s", name, reducer_names[reducer_of(first)],
                 reducer_names[reducer_of(call)]);
    report_note(frontend->diagnostics, node_location(frontend, first),
                "the first is here; give each its own name");
  }
}

static bool is_selected(const Frontend *frontend, const char *name) {
  EACH (index, frontend->options.diagnostic_globs) {
    if (!fnmatch(frontend->options.diagnostic_globs.items[index], name, 0)) {
      return true;
    }
  }
  return false;
}

void check_diagnostic_patterns(Frontend *frontend) {
  EACH (index, frontend->options.diagnostic_globs) {
    const char *pattern = frontend->options.diagnostic_globs.items[index];
    const char *names = "";
    // The optimizer has diagnostics of its own.
    bool matches = starts_with(pattern, "optimizer/") || !fnmatch(pattern, "optimizer/", 0);
    EACH (at, frontend->report_names) {
      matches |= !fnmatch(pattern, frontend->report_names.items[at], 0);
      names = arena_format(frontend->arena, "%s%s%s", names, at ? ", " : "",
                           frontend->report_names.items[at]);
    }
    if (!matches) {
      report_warning(frontend->diagnostics, WARNING_IDLE_PATTERN, (Location){0},
                     "--diagnostics=%s selects nothing", pattern);
      report_note(frontend->diagnostics, (Location){0}, "%s%s",
                  *names ? "the names in the source are: " : "the source has no diagnostics",
                  names);
    }
  }
}

static bool is_text(const Type *type) {
  return (type->kind == TYPE_POINTER || type->kind == TYPE_ARRAY) && type->element == &type_char;
}

// Returns its name, or null after reporting an error.
static const char *check_report(Lowering *lowering, Node *call) {
  Frontend *frontend = lowering->frontend;
  const char *name = name_of(frontend, call);
  if (!name) {
    reject(frontend, ERROR_PROBE_ARGUMENT, call, "a probe's name must be a string literal",
           "gadc selects probes by name, so put what varies in the metadata");
    return NULL;
  }
  size_t count = call->children.count;
  bool is_sound = count >= AT_METADATA && count % 2 == 0 && count <= AT_METADATA + 2 * MOST_PAIRS;
  for (size_t index = AT_METADATA; index < count; index++) {
    const Type *type = type_of(lowering, CHILD(call, index));
    is_sound &= is_text(type) || (index % 2 && type->kind == TYPE_INTEGER);
  }
  if (!is_sound) {
    reject(frontend, ERROR_PROBE_ARGUMENT, call,
           arena_format(frontend->arena, "the metadata of '%s' is malformed", name),
           "give up to 8 pairs of a string key and an integer or string");
  }
  return is_sound ? name : NULL;
}

typedef struct {
  Lowering *lowering;
  Node *tap;
  Map seen; // Symbols, and names.
  StringList selected;
} Reach;

static void reach_node(Reach *reach, Node *node) {
  Frontend *frontend = reach->lowering->frontend;
  ProbeKind kind;
  const char *name = find_kind(frontend, node, &kind) && kind < PROBE_TAP
                         ? check_report(reach->lowering, node)
                         : NULL;
  if (name && kind == PROBE_METRIC) {
    report_error(frontend->diagnostics, ERROR_PROBE_METRIC_IN_TAP, node_location(frontend, node),
                 "the metric '%s' cannot always record, since a tap reaches it", name);
    report_note(frontend->diagnostics, node_location(frontend, reach->tap),
                "this tap runs only on sampled steps; use GAD_DIAGNOSTIC in its callback");
  } else if (name && is_selected(frontend, name) &&
             map_add(&reach->seen, name_key(&frontend->keys, name))) {
    APPEND(frontend->arena, reach->selected, name);
  }
  CXCursor named = node->kind == CXCursor_DeclRefExpr ? clang_getCursorReferenced(node->cursor)
                                                      : clang_getNullCursor();
  if (named.kind == CXCursor_FunctionDecl ||
      (named.kind == CXCursor_VarDecl && clang_Cursor_hasVarDeclGlobalStorage(named))) {
    Symbol *symbol = symbol_of(frontend, named);
    if (symbol->tree && map_add(&reach->seen, symbol)) {
      reach_node(reach, symbol->tree);
    }
  }
  EACH (index, node->children) {
    reach_node(reach, CHILD(node, index));
  }
}

static bool is_value_of_block(const Node *node) {
  const Node *block = node->parent;
  return block->parent && block->parent->kind == CXCursor_StmtExpr && last_child(block) == node;
}

static bool is_discarded(const Node *node) {
  const Node *parent = node->parent;
  bool is_first = CHILD(parent, 0) == node;
  switch (parent->kind) {
  case CXCursor_ParenExpr:
  case CXCursor_CStyleCastExpr:
  case CXCursor_LabelStmt:
    return is_discarded(parent);
  case CXCursor_BinaryOperator:
    return binary_operator(parent) == CXBinaryOperator_Comma && (is_first || is_discarded(parent));
  case CXCursor_CompoundStmt:
    return !is_value_of_block(node);
  case CXCursor_IfStmt:
  case CXCursor_WhileStmt:
    return !is_first;
  case CXCursor_DoStmt:
    return is_first;
  case CXCursor_ForStmt:
  case CXCursor_CaseStmt:
  case CXCursor_DefaultStmt:
    return last_child(parent) == node;
  default:
    return false;
  }
}

// An assignment in a probe breaks the rules, but dropping it would change the function. A probe
// within another must still be checked and selected by itself.
static bool must_be_lowered(Frontend *frontend, const Node *node) {
  ProbeKind kind;
  bool must =
      node->kind == CXCursor_CompoundAssignOperator || find_kind(frontend, node, &kind) ||
      (node->kind == CXCursor_BinaryOperator && binary_operator(node) == CXBinaryOperator_Assign) ||
      (node->kind == CXCursor_UnaryOperator && unary_operator(node) <= CXUnaryOperator_PreDec);
  for (size_t index = 0; !must && index < node->children.count; index++) {
    must = must_be_lowered(frontend, CHILD(node, index));
  }
  return must;
}

// The argument in its own type, not the marker's, which could round it.
static Operand lower_argument(Lowering *lowering, Node *argument) {
  Operand operand = lower_value(lowering, without_wrappers(argument));
  return operand.type == &type_bool ? convert(lowering, operand, &type_int) : operand;
}

static Operand lower_unselected(Lowering *lowering, Node *call, Node *argument) {
  return is_discarded(call) && !must_be_lowered(lowering->frontend, argument)
             ? zero_of(lowering, type_of(lowering, call))
             : lower_argument(lowering, argument);
}

static Instruction *build_probe(Lowering *lowering, Probe probe, Value *first, Value *second) {
  Instruction *instruction =
      build_instruction(&lowering->builder, OP_PROBE, probe.kind == PROBE_TAP ? first->type : NULL,
                        first, second, NULL);
  Probe *kept = NEW(lowering->arena, Probe);
  *kept = probe;
  instruction->probe = kept;
  lowering->module->has_probes = true;
  return instruction;
}

static Operand lower_report(Lowering *lowering, Node *call, ProbeKind kind) {
  const char *name = check_report(lowering, call);
  if (!name || (kind == PROBE_DIAGNOSTIC && !is_selected(lowering->frontend, name))) {
    return lower_unselected(lowering, call, CHILD(call, AT_VALUE));
  }
  Operand value = lower_argument(lowering, CHILD(call, AT_VALUE));
  ValueList metadata = {0};
  for (size_t index = AT_METADATA; index < call->children.count; index++) {
    Value *item = lower_value(lowering, CHILD(call, index)).value;
    APPEND(lowering->arena, metadata, item);
  }
  Instruction *report =
      build_probe(lowering, (Probe){.kind = kind, .name = name, .reducer = reducer_of(call)},
                  convert(lowering, value, &type_double).value, NULL);
  EACH (index, metadata) {
    APPEND(lowering->arena, report->operands, metadata.items[index]);
  }
  return value;
}

static bool takes_adjoint(const Function *callback, ProbeKind kind) {
  if (callback->is_variadic || callback->parameters.count != (kind == PROBE_TAP ? 1U : 2U)) {
    return false;
  }
  const Type *first = type_canonical(callback->parameters.items[0].declared);
  return kind == PROBE_TAP
             ? first->kind == TYPE_FLOAT
             : first->kind == TYPE_POINTER && first->element->kind == TYPE_FLOAT &&
                   type_canonical(callback->parameters.items[1].declared)->kind == TYPE_INTEGER;
}

// Returns the callback, or null after reporting an error.
static Symbol *check_tap(Lowering *lowering, Node *call, ProbeKind kind) {
  Frontend *frontend = lowering->frontend;
  const Type *type = type_of(lowering, without_wrappers(CHILD(call, AT_TAPPED)));
  type = kind == PROBE_TAP ? type : type->element;
  if (!type || type->kind != TYPE_FLOAT) {
    reject(frontend, ERROR_PROBE_ARGUMENT, call, "only real floating data can be tapped",
           "give GAD_TAP a floating value, and GAD_TAP_ARRAY a pointer to such values");
    return NULL;
  }
  const Node *name = without_wrappers(last_child(call));
  if (name->kind == CXCursor_UnaryOperator && unary_operator(name) == CXUnaryOperator_AddrOf) {
    name = without_wrappers(CHILD(name, 0));
  }
  CXCursor declaration = clang_getCursorReferenced(name->cursor);
  Symbol *callback = name->kind == CXCursor_DeclRefExpr && declaration.kind == CXCursor_FunctionDecl
                         ? symbol_of(frontend, declaration)
                         : NULL;
  if (!callback || !callback->is_defined) {
    reject(frontend, ERROR_PROBE_CALLBACK, call, "gadc cannot see this tap's callback",
           "name a function that is defined in the given files");
    return NULL;
  }
  if (!takes_adjoint(function_of(frontend, callback), kind)) {
    reject(frontend, ERROR_PROBE_CALLBACK, call,
           arena_format(frontend->arena, "'%s' does not take this tap's adjoint", callback->name),
           kind == PROBE_TAP ? "give it the parameter (double adjoint)"
                             : "give it the parameters (const double *adjoint, size_t n)");
    return NULL;
  }
  return callback;
}

static bool is_automatic_variable(const Node *node) {
  return node->kind == CXCursor_DeclRefExpr &&
         !clang_Cursor_hasVarDeclGlobalStorage(clang_getCursorReferenced(node->cursor));
}

static bool is_place(const Node *node) {
  return node->kind == CXCursor_DeclRefExpr || node->kind == CXCursor_ArraySubscriptExpr ||
         node->kind == CXCursor_MemberRefExpr ||
         (node->kind == CXCursor_UnaryOperator && unary_operator(node) == CXUnaryOperator_Deref);
}

// As a statement, a tap yields nothing to use, so it watches the later reads of its argument.
static Operand lower_tap_on_place(Lowering *lowering, Node *tapped, Probe probe) {
  Place place = lower_place(lowering, tapped);
  Operand value = load_place(lowering, place);
  if (tapped->kind == CXCursor_DeclRefExpr &&
      (is_automatic_variable(tapped) ||
       clang_getCursorReferenced(tapped->cursor).kind == CXCursor_ParmDecl)) {
    return store_place(lowering, place,
                       scalar(RESULT(build_probe(lowering, probe, value.value, NULL))));
  }
  probe.kind = PROBE_TAP_ARRAY;
  build_probe(lowering, probe, place_address(lowering, place).value, long_constant(lowering, 1));
  return value;
}

static Operand lower_tap(Lowering *lowering, Node *call, ProbeKind kind) {
  Symbol *callback = check_tap(lowering, call, kind);
  Reach reach = {lowering, call, {.arena = lowering->arena}, {0}};
  if (callback) {
    reach_node(&reach, last_child(call));
  }
  if (!callback || !reach.selected.count) {
    return lower_unselected(lowering, call, CHILD(call, AT_TAPPED));
  }
  add_reference(lowering->frontend, lowering->symbol, callback, lowering->builder.location);
  Probe probe = {.kind = kind, .callback = callback->function, .names = reach.selected};
  Node *tapped = without_wrappers(CHILD(call, AT_TAPPED));
  if (kind == PROBE_TAP && is_discarded(call) && is_place(tapped)) {
    return lower_tap_on_place(lowering, tapped, probe);
  }
  Operand value = lower_argument(lowering, tapped);
  if (kind == PROBE_TAP) {
    return scalar(RESULT(build_probe(lowering, probe, value.value, NULL)));
  }
  Operand length = lower_argument(lowering, CHILD(call, AT_LENGTH));
  build_probe(lowering, probe, value.value, convert(lowering, length, &type_long).value);
  return value;
}

bool lower_probe(Lowering *lowering, Node *call, Operand *result) {
  ProbeKind kind;
  if (!find_kind(lowering->frontend, call, &kind)) {
    return false;
  }
  *result = kind < PROBE_TAP ? lower_report(lowering, call, kind) : lower_tap(lowering, call, kind);
  return true;
}
