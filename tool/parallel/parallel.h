// Runs independent loops in SIMD lanes.
#ifndef GADC_TOOL_PARALLEL_PARALLEL_H
#define GADC_TOOL_PARALLEL_PARALLEL_H

#include "tool/decisions.h"

void parallelize(const Context *context, Function *root);

#endif
