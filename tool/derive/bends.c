// A zero adjoint silences the infinite slope of a root only if it stays zero nearby. Where the root
// goes into a curve, as in `(1 + r) * exp(-r)`, its adjoint may be zero at that point alone, and
// the true slope can be anything.
#include "analyses/sign.h"
#include "tool/derive/partials.h"
#include "tool/derive/sweep.h"

enum { DEEPEST = 8 };

typedef struct {
  Reverser *reverser;
  Sweep *sweep;
  const Instruction *root;
  Map answers;
} Search;

static bool comes_from_root(const Search *search, const Value *value, int depth) {
  const Instruction *step = value->definition;
  if (!step || !depth || !has_trait(step, TRAIT_PURE)) {
    return false;
  }
  bool found = is_steep(search->reverser->facts->true_activity, step);
  for (size_t index = 0; !found && index < step->operands.count; index++) {
    found = operand_has_partial(step, index) &&
            comes_from_root(search, OPERAND(step, index), depth - 1);
  }
  return found;
}

static bool is_piecewise_linear(Opcode opcode) {
  return opcode == OP_SELECT || opcode == OP_MULTIPLY || opcode == OP_FMA ||
         opcode_has(opcode, TRAIT_EXTREME);
}

// Whether its partial moves with the root. A plain power of the root is left to `is_undone`.
static bool bends(const Search *search, Use use) {
  const Instruction *user = use.user;
  bool has_known_order =
      search->root->opcode != OP_POW || value_is_constant(OPERAND(search->root, 1));
  const Value *root = has_known_order ? RESULT(search->root) : NULL;
  if (user->opcode == OP_MULTIPLY) {
    const Value *other = OPERAND(user, !use.index);
    return comes_from_root(search, other, DEEPEST / 2) &&
           !(times_as_factor(other, root) && times_as_factor(OPERAND(user, use.index), root));
  }
  if (user->opcode == OP_POW && use.index == 0 && times_as_factor(OPERAND(user, 0), root)) {
    return false;
  }
  return user->opcode == OP_DIVIDE
             ? use.index == 1
             : has_trait(user, TRAIT_MATH) && !is_piecewise_linear(user->opcode);
}

static Value *passes_on(Search *search, Use use, Value *derivative) {
  Builder builder = search->sweep->reverse;
  Value *term = apply_partial(&builder, search->reverser->facts, use.user, use.index, derivative,
                              true, sweep_source(search->reverser));
  return build_with_number(&builder, OP_NOT_EQUAL, term, 0);
}

// Whether it runs in every iteration of loops that come after the root.
static bool is_in_later_loop(const Search *search, const Instruction *user) {
  const Region *region = user->parent;
  while (region != search->root->parent && instruction_is_loop(region->owner)) {
    region = region_parent(region);
  }
  return region == search->root->parent && region != user->parent;
}

// The adjoints in a loop are gone once it has ended, so there any curve counts.
static bool may_bend(const Search *search, Use use, int depth) {
  const Instruction *user = use.user;
  if (!depth || !user || !has_trait(user, TRAIT_PURE) || !operand_has_partial(user, use.index) ||
      !is_in_later_loop(search, user) ||
      !value_is_useful(search->reverser->facts->true_usefulness, RESULT(user)) ||
      (is_piecewise_linear(user->opcode) && user->opcode != OP_MULTIPLY)) {
    return false;
  }
  bool found = bends(search, use);
  UseList uses = uses_of(&search->reverser->uses, RESULT(user));
  EACH (index, uses) {
    found = found || may_bend(search, uses.items[index], depth - 1);
  }
  return found;
}

// Whether `value` reaches a curve that has an adjoint, with no zero factor on the way.
static Value *build_is_bent(Search *search, const Value *value, int depth) {
  Builder *builder = &search->sweep->reverse;
  if (map_has(&search->answers, value)) {
    return map_get(&search->answers, value);
  }
  Value *is_bent = build_number(builder, &type_bool, 0);
  UseList uses = depth ? uses_of(&search->reverser->uses, value) : (UseList){0};
  EACH (index, uses) {
    Use use = uses.items[index];
    const Instruction *user = use.user;
    Value *adjoint = user && user->parent == search->root->parent && has_trait(user, TRAIT_PURE) &&
                             operand_has_partial(user, use.index)
                         ? adjoint_of(search->sweep, RESULT(user))
                         : NULL;
    if (!adjoint) {
      is_bent = may_bend(search, use, depth) ? build_number(builder, &type_bool, 1) : is_bent;
      continue;
    }
    Value *here = build_is_bent(search, RESULT(user), depth - 1);
    if (!value_is_number(here, 0) && is_piecewise_linear(user->opcode)) {
      here = build_binary(builder, OP_AND, here,
                          passes_on(search, use, build_number(builder, adjoint->type, 1)));
    }
    if (bends(search, use)) {
      bool may_be_flat = user->opcode == OP_DIVIDE || has_trait(user, TRAIT_LEVELS_OFF) ||
                         (user->opcode == OP_POW && !value_is_constant(OPERAND(user, 1)));
      here = build_binary(builder, OP_OR, here,
                          may_be_flat ? passes_on(search, use, adjoint)
                                      : build_with_number(builder, OP_NOT_EQUAL, adjoint, 0));
    }
    is_bent = build_binary(builder, OP_OR, is_bent, here);
  }
  map_put(&search->answers, value, is_bent);
  return is_bent;
}

// A sum of squares has no slope at its zero, which silences whatever comes. One with weights is
// known by the derivative that `shape_norms` gave its root.
static bool is_norm(const Reverser *reverser, const Instruction *root) {
  UseList uses = uses_of(&reverser->uses, RESULT(root));
  EACH (index, uses) {
    if (uses.items[index].user && uses.items[index].user->opcode == OP_PROXY) {
      return true;
    }
  }
  return sign_of(OPERAND(root, 0)) && !defined_by(OPERAND(root, 0), OP_FMAX);
}

Value *spoil_if_bent(Reverser *reverser, Sweep *sweep, const Instruction *root, Value *term) {
  if (!is_steep(reverser->facts->true_activity, root) || root->opcode == OP_ASIN ||
      is_norm(reverser, root)) {
    return term;
  }
  Search search = {reverser, sweep, root, {.arena = reverser->arena}};
  Builder *builder = &sweep->reverse;
  Value *is_unsure = build_is_bent(&search, RESULT(root), DEEPEST);
  if (value_is_number(is_unsure, 0)) {
    return term;
  }
  Value *adjoint = adjoint_of(sweep, RESULT(root));
  is_unsure =
      build_binary(builder, OP_AND, is_unsure, build_with_number(builder, OP_EQUAL, adjoint, 0));
  // The partial reads these values too, so none is saved for this alone.
  bool is_inverse = root->opcode == OP_ACOS || root->opcode == OP_ACOSH;
  Value *edge = recover(reverser, is_inverse ? OPERAND(root, 0) : RESULT(root));
  is_unsure = build_binary(builder, OP_AND, is_unsure,
                           build_with_number(builder, OP_EQUAL, edge, is_inverse));
  if (root->opcode == OP_POW) {
    Value *power = recover(reverser, OPERAND(root, 1));
    is_unsure =
        build_binary(builder, OP_AND, is_unsure, build_with_number(builder, OP_LESS, power, 1));
  }
  return spoil_where(builder, is_unsure, term);
}
