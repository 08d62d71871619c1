// Finds the user's NAME_pullback and NAME_tangent, and checks their signatures.
#include "tool/frontend/program.h"

// A bare prototype beside a body is taken for a use of what gadc is about to generate.
static Symbol *find_rule(Frontend *frontend, const Symbol *symbol, const char *suffix) {
  Symbol *rule = find_function(frontend, symbol->cursor,
                               arena_format(frontend->arena, "%s_%s", symbol->name, suffix));
  return rule && !is_in_generated_file(rule->cursor) && (rule->is_defined || !symbol->is_defined)
             ? rule
             : NULL;
}

bool has_rule(Frontend *frontend, const Symbol *symbol) {
  return find_rule(frontend, symbol, "pullback") || find_rule(frontend, symbol, "tangent");
}

static TypeList rule_parameters(Frontend *frontend, const Type *signature, bool is_pullback) {
  Types *types = &frontend->module->types;
  bool has_seed = type_leads_to_floats(signature->element);
  TypeList parameters = {0};
  EACH (index, signature->parameters) {
    APPEND(frontend->arena, parameters, signature->parameters.items[index]);
  }
  if (has_seed && is_pullback) {
    APPEND(frontend->arena, parameters, signature->element);
  }
  EACH (index, signature->parameters) {
    const Type *type = signature->parameters.items[index];
    if (type_leads_to_floats(type)) {
      APPEND(frontend->arena, parameters,
             is_pullback && type->kind != TYPE_POINTER ? type_pointer(types, type) : type);
    }
  }
  if (has_seed && !is_pullback) {
    APPEND(frontend->arena, parameters, type_pointer(types, signature->element));
  }
  return parameters;
}

static const char *describe(Arena *arena, const Type *type) {
  switch (type->kind) {
  case TYPE_POINTER:
    return arena_format(arena, "%s%s*", describe(arena, type->element),
                        type->element->kind == TYPE_POINTER ? "" : " ");
  case TYPE_ARRAY:
    return arena_format(arena, "%s[%zu]", describe(arena, type->element), type->length);
  case TYPE_COMPLEX:
    return arena_format(arena, "%s _Complex", type->element->name);
  default:
    return type->name ? type->name : type->kind == TYPE_FUNCTION ? "function" : "struct";
  }
}

static Function *link_rule(Frontend *frontend, Symbol *symbol, const char *suffix) {
  Symbol *rule = find_rule(frontend, symbol, suffix);
  if (!rule) {
    return NULL;
  }
  Arena *arena = frontend->arena;
  bool is_pullback = starts_with(suffix, "pullback");
  Function *function = function_of(frontend, rule);
  const Type *original = signature_of(frontend, symbol->function);
  const Type *actual = signature_of(frontend, function);
  const Type *result =
      is_pullback && actual->element == &type_void ? &type_void : original->element;
  TypeList parameters = rule_parameters(frontend, original, is_pullback);
  if (actual == type_function(&frontend->module->types, result, parameters, false)) {
    add_reference(frontend, symbol, rule, symbol->function->location);
    return function;
  }
  const char *list = "";
  EACH (index, parameters) {
    list = arena_format(arena, "%s%s%s", list, index ? ", " : "",
                        describe(arena, parameters.items[index]));
  }
  report_error(frontend->diagnostics, ERROR_RULE, function->location,
               "'%s' is named like a rule for '%s', but does not have a rule's signature",
               rule->name, symbol->name);
  report_note(frontend->diagnostics, function->location,
              "declare it as %s %s(%s), with const where you like, or rename it",
              describe(arena, result), rule->name, list);
  return NULL;
}

void link_rules(Frontend *frontend, Symbol *symbol) {
  symbol->function->pullback = link_rule(frontend, symbol, "pullback");
  symbol->function->tangent = link_rule(frontend, symbol, "tangent");
}
