// Uniformity analysis: finds what may differ between iterations of a loop that run in step, as
// those in the lanes of a vector or of a CUDA warp do.
//
//   for (i...) {                     i varies.
//     for (j = 0; j < m; j++)        j and w[j] are uniform: all lanes agree on them.
//       if (x[i] > 0) y += w[j];     The test varies, so the sum is masked: some lanes skip it.
//     for (k = 0; k < i; k++) ...    This loop diverges: lanes leave it at different times.
//   }
//
// Memory allocated in the body is private, and varies if anything that is stored there does. When
// unsure we answer "varies", which costs time, never correctness.
#ifndef GADC_ANALYSES_UNIFORMITY_H
#define GADC_ANALYSES_UNIFORMITY_H

#include "analyses/alias.h"

typedef struct {
  const Region *body;
  Map varying; // Values, divergent loops, and the allocations whose contents vary.
  // Optional. By argument of an uncounted loop: the StepList of a lane that stays in it.
  Map counters;
  // Optional. Without it, private memory is followed only as `uniformity_private_site` does.
  const Aliases *aliases;
} Uniformity;

// Marks the seeds as varying, and all that depends on them.
void uniformity_spread(Uniformity *uniformity, ValueList seeds);

bool varies(const Uniformity *uniformity, const Value *value);
// Whether it is a loop whose trips differ between lanes.
bool uniformity_diverges(const Uniformity *uniformity, const Instruction *control);
// Whether a varying branch or a divergent loop encloses it.
bool uniformity_is_masked(const Uniformity *uniformity, const Instruction *instruction);
// The allocation in the body that `pointer` is plainly into, or null.
const Instruction *uniformity_private_site(const Uniformity *uniformity, Value *pointer);

#endif
