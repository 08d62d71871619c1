// Computes a costly invariant under a loop's branch the first time that the branch is taken.
//
// It could not be hoisted, since the branch may be all that keeps it from raising an exception.
// This ties the iterations together, so it comes after they have been put in lanes.
//
//   for (i...)                                  for (i...) if (x[i] > 0) {
//     if (x[i] > 0) sum += x[i] * log(s);  =>     if (!knows) known = log(s), knows = true;
//                                                 sum += x[i] * known;
//                                               }
#ifndef GADC_TOOL_PARALLEL_FIRST_USE_H
#define GADC_TOOL_PARALLEL_FIRST_USE_H

#include "tool/decisions.h"

void compute_at_first_use(const Context *context, Function *root);

#endif
