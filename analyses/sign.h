// What the form of a floating value shows of its sign. A NaN may have any.
#ifndef GADC_ANALYSES_SIGN_H
#define GADC_ANALYSES_SIGN_H

#include "ir/ir.h"

typedef enum {
  SIGN_UNKNOWN,
  SIGN_NONNEGATIVE,
  SIGN_POSITIVE,      // Unless it underflows.
  SIGN_CLEAR_OF_ZERO, // Positive, and no underflow can make it zero.
} Sign;

Sign sign_of(const Value *value);
// The same at `user`, where the branches round it may have tested the value.
Sign sign_at(const Value *value, const Instruction *user);

// Whether a pure instruction may raise an exception of its own, if its operands are any finite
// numbers that they can be: invalid, division by zero, or the overflow of a function.
bool may_raise(const Instruction *instruction);

#endif
