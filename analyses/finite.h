// Which floating values are finite whenever the inputs are, and which have finite tangents?
//
// `sin(a) * b` is finite, and `log(a) / b` may not be. It matters because 0 times infinity is a
// NaN: a zero adjoint may be multiplied by a finite value without a test. When unsure we answer
// "may be infinite", which costs that test.
//
// Sums and products of finite values count as finite. So does data, unless it goes straight into
// something that is flat at infinity: such data, like a limit of INFINITY, may be meant to be so.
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
