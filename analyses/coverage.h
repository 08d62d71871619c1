// Does each iteration of a loop write the parts of a buffer that it reads, before it reads them?
//
// It does in `for (i...) { for (j < m) row[j] = ...; for (j < m) sum += row[j]; }`, so each
// iteration can have a buffer of its own. When unsure we answer that a read may see older data.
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
