// Constant folding and algebraic identities. None changes a value that the source computes.
#ifndef GADC_IR_FOLD_H
#define GADC_IR_FOLD_H

#include "ir/builder.h"

// A simpler value equal to this pure operation, perhaps newly built, or null.
Value *fold(Builder *builder, Opcode opcode, const Type *type, Value *x, Value *y, Value *z);

// The integer comparison that is true just when `opcode` is false.
Opcode comparison_negated(Opcode opcode);
// The comparison that gives the same answer with its operands exchanged.
Opcode comparison_swapped(Opcode opcode);

#endif
