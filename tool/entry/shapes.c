#include "tool/entry/shapes.h"

static bool is_in_piece(const Reach *reach, const Piece *piece) {
  bool is_in = false;
  EACH (index, reach->spans) {
    is_in |= reach->spans.items[index]->piece == piece;
  }
  return is_in;
}

// Whether reaches that follow one another lead from the start up to `bytes`.
static bool has_no_gap(Pieces *pieces, const Piece *piece, ReachList merged,
                       const Polynomial *bytes) {
  Algebra *algebra = &pieces->algebra;
  LIST(const Polynomial *) ends = {0};
  Map taken = {.arena = algebra->arena};
  APPEND(algebra->arena, ends, polynomial_constant(algebra, 0));
  EACH (end, ends) {
    if (is_at_most(algebra, bytes, ends.items[end])) {
      return true;
    }
    EACH (index, merged) {
      const Reach *reach = &merged.items[index];
      if (reach->bytes.root == piece->root && !reach->region->owner &&
          is_at_most(algebra, reach->bytes.low, ends.items[end]) && map_add(&taken, reach)) {
        APPEND(algebra->arena, ends, reach->bytes.high);
      }
    }
  }
  return false;
}

bool is_filled(Pieces *pieces, const Piece *piece, ReachList accesses, ReachList merged,
               const Polynomial *bytes) {
  Algebra *algebra = &pieces->algebra;
  EACH (index, accesses) {
    const Reach *reach = &accesses.items[index];
    if (is_in_piece(reach, piece) && !is_at_most(algebra, reach->bytes.low, bytes) &&
        !range_is_nonnegative(algebra, reach->bytes.low, reach->access->parent)) {
      return false;
    }
  }
  // A struct counts as a whole.
  return piece->root->type->element->kind == TYPE_RECORD ||
         has_no_gap(pieces, piece, merged, bytes);
}

bool dips_below_start(Pieces *pieces, const Piece *piece, ReachList accesses) {
  EACH (index, accesses) {
    const Reach *reach = &accesses.items[index];
    const Polynomial *low = reach->bytes.root == piece->root
                                ? range_bound(&pieces->algebra, reach->bytes.low,
                                              reach->access->parent, piece->root->region, false)
                                : NULL;
    for (size_t term = 0; low && term < low->count; term++) {
      if (low->terms[term].coefficient < 0 && (low->terms[term].degree || low->count == 1)) {
        return true;
      }
    }
  }
  return false;
}

static bool is_fixed(const Pieces *pieces, const Value *factor) {
  return factor && factor->region == pieces->body;
}

// The greatest product of a number and of arguments that divides both.
static Term common_divisor(const Pieces *pieces, Term a, Term b) {
  Term common = {.coefficient = greatest_common_divisor(a.coefficient, b.coefficient)};
  for (size_t left = 0; left < a.degree; left++) {
    size_t right = 0;
    while (right < b.degree && b.factors[right] != a.factors[left]) {
      right++;
    }
    if (right < b.degree && is_fixed(pieces, a.factors[left])) {
      common.factors[common.degree++] = a.factors[left];
      b.factors[right] = NULL;
    }
  }
  return common;
}

// `offset` less some multiple of `period`.
static const Polynomial *reduced(Pieces *pieces, const Polynomial *offset, Term period) {
  const Polynomial *rest = polynomial_constant(&pieces->algebra, 0);
  EACH (index, *offset) {
    Term term = offset->terms[index];
    if (common_divisor(pieces, period, term).degree == period.degree) {
      term.coefficient %= period.coefficient;
    }
    rest = polynomial_add(&pieces->algebra, rest, 1, polynomial_of_term(&pieces->algebra, &term));
  }
  return rest;
}

static bool is_in_span(const Reach *reach, const Span *span) {
  return is_in_piece(reach, span->piece) && (reach->is_chosen || reach->spans.items[0] == span);
}

// What divides all the terms that change during the call; its coefficient is 0 if none is known.
static Term common_step(const Pieces *pieces, const Span *span, ReachList accesses) {
  Term period = {0};
  EACH (index, accesses) {
    const Reach *reach = &accesses.items[index];
    if (!is_in_span(reach, span)) {
      continue;
    }
    if (reach->bytes.root != span->piece->root || !is_scalar_access(reach->access)) {
      return (Term){0};
    }
    EACH (position, *reach->bytes.low) {
      Term term = reach->bytes.low->terms[position];
      if (common_divisor(pieces, term, term).degree < term.degree) {
        period = common_divisor(pieces, term, period.coefficient ? period : term);
      }
    }
  }
  return period;
}

void find_period(Pieces *pieces, Span *span, ReachList accesses) {
  Algebra *algebra = &pieces->algebra;
  Term period = common_step(pieces, span, accesses);
  Extent stripe = {0};
  for (size_t index = 0; period.coefficient && index < accesses.count; index++) {
    const Reach *reach = &accesses.items[index];
    if (!is_in_span(reach, span)) {
      continue;
    }
    Extent more = {reach->bytes.root, reduced(pieces, reach->bytes.low, period), NULL};
    more.high = polynomial_add(algebra, more.low, 1,
                               polynomial_add(algebra, reach->bytes.high, -1, reach->bytes.low));
    stripe = stripe.root ? stripe : more;
    if (!extent_absorb(algebra, &stripe, more)) {
      return;
    }
  }
  const Polynomial *step = polynomial_of_term(algebra, &period);
  if (stripe.root && stripe.root->region &&
      !is_at_most(algebra, step, polynomial_add(algebra, stripe.high, -1, stripe.low))) {
    span->period = step;
    span->stripe = stripe;
  }
}
