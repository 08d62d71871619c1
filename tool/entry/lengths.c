// The lengths of array parameters: as given, as declared, or from the indices that reach them.
#include <inttypes.h>
#include <string.h>

#include "analyses/ranges.h"
#include "tool/derive/formula.h"
#include "tool/entry/signature.h"
#include "tool/simplify/simplify.h"

static const char *spell(Arena *arena, const Polynomial *polynomial, const Region *body) {
  const char *text = "";
  EACH (index, *polynomial) {
    const Term *term = &polynomial->terms[index];
    int64_t size = term->coefficient < 0 ? -term->coefficient : term->coefficient;
    const char *sign = term->coefficient < 0 ? " - " : " + ";
    text = arena_format(arena, "%s%s", text, index ? sign : term->coefficient < 0 ? "-" : "");
    if (size != 1 || !term->degree) {
      text = arena_format(arena, "%s%" PRId64 "%s", text, size, term->degree ? " * " : "");
    }
    for (size_t factor = 0; factor < term->degree; factor++) {
      if (term->factors[factor]->region != body || !term->factors[factor]->name) {
        return NULL;
      }
      text = arena_format(arena, "%s%s%s", text, factor ? " * " : "", term->factors[factor]->name);
    }
  }
  return polynomial->count ? text : NULL;
}

static bool is_unconditional(const Instruction *access) {
  for (const Region *region = access->parent; region->owner; region = region_parent(region)) {
    if (region->owner->opcode != OP_FOR) {
      return false;
    }
  }
  return true;
}

static bool is_within(Algebra *algebra, const Polynomial *end, const Instruction *access,
                      const Polynomial *limit) {
  // An array that is used at all has a first element.
  return polynomials_equal(algebra, end, access_size(algebra, access)) ||
         range_is_nonnegative(algebra, polynomial_add(algebra, limit, -1, end), access->parent);
}

static void infer_length(const Context *context, const Aliases *aliases, Value *argument,
                         ParameterRole *role) {
  Algebra algebra = algebra_create(aliases->arena);
  const Region *body = aliases->functions.items[0]->body;
  Object *object = aliases_targets(aliases, argument).items[0];
  const Polynomial *limit = NULL;
  const Instruction *farthest = NULL;
  bool is_firm = false;
  for (int pass = 0; pass < 2 && !object->is_captured; pass++) {
    EACH_NESTED (access, body) {
      if (!has_trait(access, TRAIT_READS | TRAIT_WRITES) ||
          pointer_root(OPERAND(access, access->opcode == OP_COPY &&
                                           pointer_root(OPERAND(access, 1)) == argument)) !=
              argument) {
        continue;
      }
      const Polynomial *end =
          access->opcode == OP_COPY ? NULL : range_of_access(&algebra, access, body).high;
      if (!end || (pass && !is_within(&algebra, end, access, limit))) {
        return;
      }
      if (!pass && (!limit || is_within(&algebra, limit, farthest, end) ||
                    range_is_nonnegative(&algebra, polynomial_add(&algebra, end, -1, limit),
                                         access->parent))) {
        bool is_first = polynomials_equal(&algebra, end, access_size(&algebra, access));
        farthest = limit && is_first ? farthest : access;
        limit = limit && is_first ? limit : end;
      }
      is_firm |= pass && is_unconditional(access) && polynomials_equal(&algebra, end, limit);
    }
  }
  // The last element may be used only in part.
  int64_t size = (int64_t)argument->type->element->size;
  const Polynomial *count = NULL;
  for (int64_t spare = 0; limit && !count && spare < size; spare++) {
    count = polynomial_divide(&algebra, polynomial_offset(&algebra, limit, spare), size);
  }
  role->length = count ? spell(context->module->arena, count, body) : NULL;
  role->length_is_firm = role->length && is_firm;
}

static bool is_formula(const Context *context, const Signature *signature, const Function *function,
                       const char *text) {
  Region scratch = {0};
  ParameterScope scope = {signature->source, function->body->arguments.items + signature->first};
  return formula_build(&(Builder){.module = context->module, .region = &scratch}, text, &type_long,
                       look_up_parameter, &scope);
}

static bool take_given_lengths(const Context *context, const Function *function,
                               Signature *signature) {
  const Function *source = signature->source;
  bool is_sound = true;
  EACH (index, signature->request->lengths) {
    const Length *length = &signature->request->lengths.items[index];
    size_t position = find_parameter(source, length->parameter);
    if (position == source->parameters.count) {
      report_error(context->diagnostics, 2110, source->location, "'%s' is not a parameter of '%s'",
                   length->parameter, source->name);
      is_sound = false;
    } else if (!is_formula(context, signature, function, length->text)) {
      report_error(context->diagnostics, 2113, source->parameters.items[position].location,
                   "gadc cannot compute the length '%s' of '%s'", length->text, length->parameter);
      report_note(context->diagnostics, source->location,
                  "use integer parameters, their members, numbers, + - * / and brackets");
      is_sound = false;
    } else if (!strchr(length->parameter, '.')) {
      signature->roles[position].length = length->text;
      signature->roles[position].length_is_firm = true;
    }
  }
  return is_sound;
}

bool signature_find_lengths(const Context *context, Function *function, Signature *signature) {
  if (!take_given_lengths(context, function, signature)) {
    return false;
  }
  Arena arena = {0};
  Settings settings = {.analyses = ANALYSIS_ALL, .ignores_pragmas = true};
  Context always_on = {.module = context->module,
                       .settings = &settings,
                       .product = &(Product){0},
                       .decided = &(Map){.arena = &arena}};
  find_counted_loops(&always_on, function);
  const Aliases *aliases = aliases_analyze(&arena, function, false);
  EACH (index, signature->source->parameters) {
    const Parameter *parameter = &signature->source->parameters.items[index];
    ParameterRole *role = &signature->roles[index];
    Value *argument = function->body->arguments.items[signature->first + index];
    if (role->length || type_canonical(parameter->declared)->kind != TYPE_POINTER) {
      continue;
    }
    // A declared length is only a hint in C, so the entry does not hold callers to it.
    if (parameter->length_text &&
        is_formula(context, signature, function, parameter->length_text) &&
        type_canonical(parameter->declared) == argument->type) {
      infer_length(context, aliases, argument, role);
      role->length_is_firm &= role->length && !strcmp(role->length, parameter->length_text);
      role->length = parameter->length_text;
    } else if (type_canonical(parameter->declared) == argument->type) {
      infer_length(context, aliases, argument, role);
    }
  }
  arena_release(&arena);
  return true;
}
