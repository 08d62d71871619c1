// Finds the floating values that are finite whenever the inputs are, and those whose tangents are.
//
// Sums and products of finite values count as finite. So does data, unless it goes straight to
// something that levels off, as a limit of INFINITY does. A zero may be multiplied by a finite
// value without a test.
#ifndef GADC_ANALYSES_FINITE_H
#define GADC_ANALYSES_FINITE_H

#include "analyses/activity.h"

typedef struct Finiteness Finiteness;

Finiteness *finiteness_analyze(Arena *arena, const Order *order, const Activity *activity);
bool value_is_finite(const Finiteness *finiteness, const Value *value);
// Whether it comes of an exponential or the like, and may be as large as a number can be.
bool value_may_overflow(const Finiteness *finiteness, const Value *value);
// Whether it comes of a root or the like, so that its tangent may be infinite where it is not.
bool value_may_be_steep(const Finiteness *finiteness, const Value *value);

#endif
