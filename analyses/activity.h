// Activity analysis: finds the values that a chosen input can vary, and the memory that needs a
// twin to hold their derivatives.
//
// When unsure we answer "active", which costs time, never correctness.
#ifndef GADC_ANALYSES_ACTIVITY_H
#define GADC_ANALYSES_ACTIVITY_H

#include "analyses/float_bytes.h"

// An argument of the root that has a derivative.
typedef struct {
  Value *argument;
  StringList members;  // Paths such as "layer.w". Empty for all of it.
  bool is_output;      // Its memory's derivative is also a result.
  bool has_whole_twin; // No member of it is marked as constant.
} Input;
typedef LIST(Input) InputList;

// Says where an analysis must not be trusted. May be null.
typedef struct {
  bool (*is_off)(void *context, const Instruction *instruction);
  void *context;
} Switch;

typedef struct {
  const Aliases *aliases;
  InputList inputs;
  Map values;
  Marks stores; // Of active values.
  Map twinned;
  Map bits;                     // By integer: how it stands to the bits of active floats.
  Marks bit_stores[BITS_COUNT]; // Of such integers.
  Marks integer_stores;
  FloatBytes *bytes;
  // An unseen function that was given active data, and may hand it back through another.
  const Instruction *leak;
  Switch forced;
  bool detaches_pointers, changed;
} Activity;

// With `forced`, values are active wherever the switch is off, and opaque calls make nothing
// active: the caller has already refused those that matter.
Activity *activity_analyze(Arena *arena, const Order *order, InputList inputs, Switch forced);

bool activity_is_active(const Activity *activity, const Value *value);
// Whether `place` may hold active values when `instruction` runs.
bool activity_of_place(const Activity *activity, const Instruction *instruction,
                       const Place *place);
Bits activity_bits(const Activity *activity, const Value *value);
// The most that integers stored in `place` before `instruction` have of active floats' bits.
Bits activity_stored_bits(const Activity *activity, const Instruction *instruction,
                          const Place *place);
// The same for what a load reads as an integer, or a copy or reallocation as bytes.
Bits activity_read_bits(const Activity *activity, const Instruction *access);
// Whether a float is certainly computed from the bits of an active one, by this instruction.
bool activity_is_lost(const Activity *activity, const Instruction *instruction);
// Whether an opaque instruction is given active data in its operands.
bool activity_reaches(const Activity *activity, const Instruction *instruction);

// Whether a twin can be made for it, or comes from the caller.
bool activity_can_twin(const Activity *activity, const Object *object);
bool activity_has_twin(const Activity *activity, const Object *object);
// Whether the pointer may point to memory with a twin, and whether to memory without one.
bool activity_may_have_twin(const Activity *activity, const Value *pointer);
bool activity_may_lack_twin(const Activity *activity, const Value *pointer);
// An object that the pointer may point into, and that has a twin or has none; or null.
const Object *activity_find_target(const Activity *activity, const Value *pointer, bool has_twin);

const Input *input_of(InputList inputs, const Object *object);
// Whether a derivative passes from this operand of a pure instruction to its result.
bool operand_has_partial(const Instruction *instruction, size_t index);

#endif
