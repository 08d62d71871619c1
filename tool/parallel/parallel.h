// Runs independent loops in SIMD lanes, and on threads.
#ifndef GADC_TOOL_PARALLEL_PARALLEL_H
#define GADC_TOOL_PARALLEL_PARALLEL_H

#include "tool/decisions.h"

void parallelize(const Context *context, Function *root);
// Last of all: moves each threaded loop, and its body, into functions of their own.
void outline_threads(Module *module, Function *root);

#endif
