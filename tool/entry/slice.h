// Cuts out of a function the code that computes one stored value from the inputs.
#ifndef GADC_TOOL_ENTRY_SLICE_H
#define GADC_TOOL_ENTRY_SLICE_H

#include "analyses/activity.h"
#include "ir/builder.h"

typedef struct {
  Arena *arena;
  const Activity *activity;
  const Marks *writes; // All in the program.
  Instruction *store;
  Map taken;       // The instructions to run again. Each is in a region round the store.
  Map seen;        // Values.
  ValueList given; // What they need that has no derivative, and is not an argument.
  size_t size;
} Slice;

// Fails if the value depends on an earlier iteration, if running its code again at the store would
// change anything, or if that would repeat a loop that the function runs less often.
bool slice_find(Slice *slice);
// It takes the arguments of `function`, and then the given values, and returns the stored one.
Function *slice_build(Module *module, const Slice *slice, const Function *function);

#endif
