// Keeping ranks in step.
//
// Every rank runs the whole optimizer on the same sums, so all take the same decisions. What only
// one rank knows (a failure, a cancel, its clock) travels with the next sum, and all stop there.
#ifndef GAD_OPTIMIZER_EXCHANGE_H
#define GAD_OPTIMIZER_EXCHANGE_H

#include "optimizer/optimizer.h"

double *gad_exchange_create(const gad_optimizer *optimizer, Vectors *vectors, bool for_triangles);

// Gives every rank rank 0's parameters. Does nothing without ranks.
bool gad_exchange_point(gad_optimizer *optimizer);

// From these three, false means that the run has stopped, on every rank.

// Shares the `code` that a user rule returned, and checks that all ranks propose the same step.
bool gad_exchange_proposal(gad_optimizer *optimizer, int code);
// Sums `value` and `vector`, which may be null, and shares the `code` that `callback` returned.
bool gad_exchange_results(gad_optimizer *optimizer, const char *callback, int code, double *value,
                          void *vector);
// Replaces this rank's triangle, of Squares, by that of all ranks' residuals.
bool gad_exchange_triangle(gad_optimizer *optimizer, double *triangle);

#endif
