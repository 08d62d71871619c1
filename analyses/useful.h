// Usefulness analysis: which floating values does an output depend on differentiably?
//
// In `exp(a) > 2 ? a * a : a`, the `exp` is only compared, so it needs no adjoint.
//
// When unsure we answer "useful", which costs time, never correctness.
#ifndef GADC_ANALYSES_USEFUL_H
#define GADC_ANALYSES_USEFUL_H

#include "analyses/activity.h"

typedef struct {
  const Aliases *aliases;
  Map values;
  Marks loads; // Of useful values, and by the caller afterwards.
  Switch forced;
  bool changed;
} Usefulness;

// The outputs are the root's results, and the memory of inputs that are outputs too.
Usefulness *usefulness_analyze(Arena *arena, const Order *order, InputList inputs, Switch forced);

bool value_is_useful(const Usefulness *usefulness, const Value *value);
// Whether what `instruction` leaves in `place` may be useful.
bool place_is_useful(const Usefulness *usefulness, const Instruction *instruction,
                     const Place *place);
// Whether a result of an opaque instruction, or memory that it writes, may be useful.
bool outputs_are_useful(const Usefulness *usefulness, const Instruction *instruction);

#endif
