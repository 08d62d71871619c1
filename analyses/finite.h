// Finds the floating values that are finite whenever the inputs are.
//
// Sums and products of finite values count as finite. A zero adjoint may be multiplied by one of
// these without a test.
#ifndef GADC_ANALYSES_FINITE_H
#define GADC_ANALYSES_FINITE_H

#include "analyses/order.h"

typedef struct {
  const Aliases *aliases;
  Map doubtful;
  Marks stores;      // Of doubtful values.
  bool expects_nans; // The program tests for them, so its data may hold some.
  bool changed;
} Finiteness;

Finiteness *finiteness_analyze(Arena *arena, const Order *order);
bool value_is_finite(const Finiteness *finiteness, const Value *value);
// Whether a pure instruction's result is finite when its operands are.
bool keeps_finite(const Instruction *instruction);

#endif
