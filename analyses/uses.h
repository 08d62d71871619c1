// Where is each value used? In `y = a * a`, `a` has two uses: operands 0 and 1 of the product.
//
// The IR does not keep this, so a pass collects it. The lists are exact until the code changes.
#ifndef GADC_ANALYSES_USES_H
#define GADC_ANALYSES_USES_H

#include "ir/ir.h"

// Operand `index` of `user`; or, with no user, yield `index` of `region`. A loop's condition
// counts as one more yield.
typedef struct {
  Instruction *user;
  Region *region;
  size_t index;
} Use;
typedef LIST(Use) UseList;

typedef struct {
  Map lists;
} Uses;

// Adds the uses in `region`, at any depth. Those of constants are left out.
void uses_collect(Uses *uses, Region *region);
UseList uses_of(const Uses *uses, const Value *value);

// The values that `instruction` uses, at any depth, but that are defined outside it; each once.
ValueList free_values(Arena *arena, const Instruction *instruction);

#endif
