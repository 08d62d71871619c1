// All that a build's derivatives say at the point, as numbers to compare with another build's.
#ifndef GADC_TOOL_RUN_BISECT_FINGERPRINT_H
#define GADC_TOOL_RUN_BISECT_FINGERPRINT_H

#include "tool/run/check/claim.h"

typedef struct {
  LIST(double) numbers;
  LIST(size_t) ends;   // Where each run of numbers of one scale ends.
  const char *failure; // Null, or why there are no numbers.
} Fingerprint;

Fingerprint fingerprint_take(const Program *program, const Baseline *baseline, double shift);

// The largest difference, relative to the largest number of its run in `reference` or `nearby`.
// `nearby` is taken a little way from the point. It supplies the scale at a minimum, where the
// reference is only rounding noise.
double fingerprint_distance(const Fingerprint *fingerprint, const Fingerprint *reference,
                            const Fingerprint *nearby);

#endif
