// Copies IR. `values` maps originals to their copies; a value that it lacks is shared.
#ifndef GADC_IR_CLONE_H
#define GADC_IR_CLONE_H

#include "ir/builder.h"

Value *cloned(const Map *values, Value *value);

// Adds an instruction like `original`, but with no operands, results or regions.
Instruction *clone_shell(Builder *builder, const Instruction *original);
Instruction *clone_instruction(Builder *builder, const Instruction *original, Map *values);
// Copies what is in `region`. The caller maps its arguments, and reads its yields with `cloned`.
void clone_contents(Builder *builder, const Region *region, Map *values);
// Copies a function's body. Its calls go to the same functions as the original's.
Region *clone_body(Module *module, const Region *body, Map *values);

#endif
