// Jumps and labels, which stand in the IR as markers until `structure_flow` removes them.
#ifndef GADC_TOOL_FRONTEND_FLOW_H
#define GADC_TOOL_FRONTEND_FLOW_H

#include "ir/builder.h"

typedef struct {
  Instruction *marker;
} Label;

typedef struct {
  Module *module;
  Map labels, targets; // By marker: the Label that it is, or that it jumps to.
  Map repeats;         // By loop of the source: the variable that says whether to go round again.
} Flow;

Flow flow_create(Module *module);
void flow_place_label(Flow *flow, Builder *builder, Label *label);
void flow_jump(Flow *flow, Builder *builder, Label *label);
// Adds a loop that repeats if its body sets the variable that is returned.
Value *flow_loop(Flow *flow, Builder *builder);
void flow_note_exit(Flow *flow, Instruction *loop, Location jump);
// Whether control may reach the end of `region`.
bool flow_completes(const Flow *flow, const Region *region);

// Leaves `body` as valid IR.
void structure_flow(Flow *flow, Region *body);
// Structuring may nest a value's definition in a region that its uses are outside. This passes
// such values through variables.
void restore_visibility(const Flow *flow, Region *body);

#endif
