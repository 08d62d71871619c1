#include "tool/run/fit/constraints.h"

#include <math.h>
#include <string.h>

#include "tool/driver/text.h"

static const char *const geometry_names[] = {[GAD_RUN_BOX] = "box",
                                             [GAD_RUN_SPHERE] = "sphere",
                                             [GAD_RUN_STIEFEL] = "stiefel",
                                             [GAD_RUN_GRASSMANN] = "grassmann"};

const Constraint *constraint_find(ConstraintList constraints, const char *group) {
  EACH (index, constraints) {
    if (text_equals(constraints.items[index].group, group)) {
      return &constraints.items[index];
    }
  }
  return NULL;
}

// A name stands for what --at gave it, as in stiefel(n,k).
static bool parse_operand(const Run *run, const char *text, Literal *operand) {
  if (literal_parse(run->arena, text, operand)) {
    return false;
  }
  const Assignment *named = operand->kind == LITERAL_NAME
                                ? assignment_find(run->recipe.assignments, operand->text)
                                : NULL;
  *operand = named ? named->value : *operand;
  return true;
}

static bool parse_bound(const Run *run, const char *text, Literal *bound) {
  Literal operand;
  if (!parse_operand(run, text, &operand)) {
    return false;
  }
  *bound = operand.kind == LITERAL_LIST ? operand : (Literal){.kind = LITERAL_LIST};
  if (operand.kind != LITERAL_LIST) {
    APPEND(run->arena, bound->list, operand);
  }
  EACH (index, bound->list) {
    if (bound->list.items[index].kind != LITERAL_NUMBER || isnan(bound->list.items[index].real)) {
      return false;
    }
  }
  return true;
}

static bool parse_size(const Run *run, const char *text, Literal *size) {
  return parse_operand(run, text, size) && size->kind == LITERAL_NUMBER && size->real >= 1 &&
         size->real <= INT32_MAX && size->real == floor(size->real);
}

static bool parse_geometry(const Run *run, const char *text, Constraint *constraint) {
  size_t size = strcspn(text, "(");
  const char *name = text_trimmed(run->arena, text, size);
  for (gad_run_geometry geometry = GAD_RUN_BOX; geometry <= GAD_RUN_GRASSMANN; geometry++) {
    if (text_equals(name, geometry_names[geometry])) {
      constraint->geometry = geometry;
    }
  }
  if (constraint->geometry == GAD_RUN_SPHERE || !text[size] || !ends_with(text, ")")) {
    return constraint->geometry == GAD_RUN_SPHERE && !text[size];
  }
  StringList operands =
      text_split(run->arena, text_trimmed(run->arena, text + size + 1, strlen(text) - size - 2));
  bool (*parse)(const Run *, const char *, Literal *) =
      constraint->geometry == GAD_RUN_BOX ? parse_bound : parse_size;
  return constraint->geometry != GAD_RUN_FREE && operands.count == 2 &&
         parse(run, operands.items[0], &constraint->first) &&
         parse(run, operands.items[1], &constraint->second);
}

static bool parse_constraint(const Run *run, const char *text, ConstraintList *constraints) {
  size_t size = strcspn(text, "=");
  Constraint constraint = {.group = member_path(run->arena, text, size)};
  const char *rest = text[size] ? text + size + 1 : "";
  if (!constraint.group ||
      !parse_geometry(run, text_trimmed(run->arena, rest, strlen(rest)), &constraint)) {
    return run_error(run,
                     "--on takes x=sphere, x=box(LO,HI), x=stiefel(N,n) or x=grassmann(N,n), not "
                     "'%s'",
                     text);
  }
  StringList variables = {0};
  EACH (index, run->arguments.groups) {
    if (run->arguments.groups.items[index]->is_input) {
      APPEND(run->arena, variables, run->arguments.groups.items[index]->name);
    }
  }
  if (!list_holds(variables, constraint.group)) {
    return run_error(run, "--on constrains '%s', but the variables are %s", constraint.group,
                     list_join(run->arena, variables, ", "));
  }
  if (constraint_find(*constraints, constraint.group)) {
    return run_error(run, "--on constrains '%s' twice", constraint.group);
  }
  APPEND(run->arena, *constraints, constraint);
  return true;
}

bool constraints_parse(const Run *run, ConstraintList *constraints) {
  EACH (index, run->options->minimize.constraints) {
    StringList pieces = text_split(run->arena, run->options->minimize.constraints.items[index]);
    EACH (piece, pieces) {
      if (!parse_constraint(run, pieces.items[piece], constraints)) {
        return false;
      }
    }
  }
  return true;
}

static bool check_constraint(const Run *run, const Constraint *constraint, size_t length) {
  const Literal *first = &constraint->first, *second = &constraint->second;
  if (constraint->geometry == GAD_RUN_BOX) {
    bool fits = (first->list.count == 1 || first->list.count == length) &&
                (second->list.count == 1 || second->list.count == length);
    return fits || run_error(run, "'%s' has %zu values, so each of its bounds needs 1 or %zu",
                             constraint->group, length, length);
  }
  return constraint->geometry == GAD_RUN_SPHERE || first->real * second->real == (double)length ||
         run_error(run, "'%s' has %zu values, which is not %.0f by %.0f", constraint->group, length,
                   first->real, second->real);
}

bool constraints_check(const Run *run, ConstraintList constraints) {
  EACH (index, run->arguments.groups) {
    const Group *group = run->arguments.groups.items[index];
    const Constraint *constraint = constraint_find(constraints, group->name);
    if (constraint && group->is_input && !check_constraint(run, constraint, group->numbers.count)) {
      return false;
    }
  }
  return true;
}
