// Does a store in a loop fill one range of memory, whose old contents can then be saved at once?
//
// `y[i] = ...` does. `y[to[i]] = ...` and `if (c) y[i] = ...` do not. When unsure we answer no,
// with the reason.
#ifndef GADC_ANALYSES_WRITTEN_RANGE_H
#define GADC_ANALYSES_WRITTEN_RANGE_H

#include "analyses/ranges.h"

typedef enum {
  RANGE_PROVED,
  RANGE_NOT_IN_LOOP, // Or not a store of one scalar.
  RANGE_UNCOUNTED,
  RANGE_CONDITIONAL,
  RANGE_SCATTERED,
  RANGE_MOVING_POINTER,
  RANGE_INTERRUPTED, // By a call, which may look at the range half written.
} RangeVerdict;

typedef struct {
  RangeVerdict verdict;
  Location cause;    // Unless proved.
  Instruction *loop; // The innermost one.
  Extent extent;     // Exactly the bytes written, if the loop runs at all.
} WrittenRange;

WrittenRange written_range_analyze(Algebra *algebra, const Instruction *write);

#endif
