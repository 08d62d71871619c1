// Splits the ends off a loop that treats them specially, as with `i > 0 ? u[i - 1] : 0` or
// `u[(i + 1) % n]`. What is between needs no tests, and its accesses are contiguous.
#ifndef GADC_TOOL_PARALLEL_EDGES_H
#define GADC_TOOL_PARALLEL_EDGES_H

#include "analyses/polynomial.h"
#include "tool/decisions.h"

// Returns whether it did. The function then needs tidying.
bool split_edges(const Context *context, Algebra *algebra, Instruction *loop);

#endif
