// Proves that each iteration of a loop writes the parts of a buffer that it reads.
#ifndef GADC_ANALYSES_COVERAGE_H
#define GADC_ANALYSES_COVERAGE_H

#include "analyses/ranges.h"

// A read of `allocation` in `loop` that may see an earlier iteration's data, or null.
// The allocation must be uncaptured.
const Instruction *coverage_find_exposed_read(Algebra *algebra, const Instruction *allocation,
                                              const Instruction *loop);

// Whether `instruction` reads memory in `allocation`.
bool reads_allocation(const Instruction *instruction, const Instruction *allocation);

#endif
