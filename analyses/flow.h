// Where is a value handed on unchanged: into and out of regions, through calls, and over the tape?
//
// `y = f(a)` hands `a` to the parameter of `f`, and what `f` returns to `y`. The other analyses
// follow these handovers, so that each need not know every kind of control.
#ifndef GADC_ANALYSES_FLOW_H
#define GADC_ANALYSES_FLOW_H

#include "ir/ir.h"
#include "ir/probe.h"

typedef struct {
  Value *from, *to;
} Handover;
typedef LIST(Handover) HandoverList;

// Whether analyses look inside this call's callee: it has a body, and no rule stands in for it.
bool call_is_entered(const Instruction *instruction);
// A call, or text, that analyses cannot look inside.
bool instruction_is_opaque(const Instruction *instruction);
bool call_has_rule(const Instruction *instruction);

// `root` and the functions that it enters, at any depth.
FunctionList functions_entered(Arena *arena, Function *root);

// Replaces the contents of `list` with the handovers that `instruction` makes.
void handovers_of(Arena *arena, const Instruction *instruction, HandoverList *list);

// The load of an integer whose bits a store puts back unchanged, or null.
Instruction *moved_by(const Instruction *store);

// The parameter that a call's operand stands for; null for a result's address or a variadic one.
const Parameter *parameter_of_operand(const Instruction *call, size_t index);
// Whether an opaque instruction may write through this operand.
bool may_write_operand(const Instruction *instruction, size_t index);
Effects effects_of(const Instruction *instruction);

#endif
