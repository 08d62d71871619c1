// Is it impossible for some inequalities over the integers all to hold?
//
// `j < i` and `j >= i` conflict, which is how dependence.h shows that two subscripts never meet.
// When unsure we answer that they can hold.
#ifndef GADC_ANALYSES_INEQUALITIES_H
#define GADC_ANALYSES_INEQUALITIES_H

#include "analyses/polynomial.h"

// Says that `polynomial` is at least 0, or with `is_equation` that it is 0. The lists share tails.
typedef struct Constraint {
  const Polynomial *polynomial;
  bool is_equation;
  const struct Constraint *next;
} Constraint;

// These leave out a null polynomial, which only weakens the list.
const Constraint *constrain_nonnegative(Algebra *algebra, const Polynomial *polynomial,
                                        const Constraint *others);
const Constraint *constrain_zero(Algebra *algebra, const Polynomial *polynomial,
                                 const Constraint *others);

// False if unsure. Each product of factors counts as a variable of its own.
bool constraints_conflict(const Constraint *constraints);

#endif
