// Keeps standard error for a SARIF log alone.
//
// The function under --check may print, and so may a library. All that is held back, and becomes a
// part of the log. A run that ends abruptly still leaves a log, with its last words as the error.
#ifndef GADC_TOOL_DRIVER_HELD_OUTPUT_H
#define GADC_TOOL_DRIVER_HELD_OUTPUT_H

#include "diagnostics/diagnostics.h"
#include "ir/arena.h"

void hold_output(Arena *arena);
// Gives standard error back, and what was held to `diagnostics`.
void release_output(Diagnostics *diagnostics);

#endif
