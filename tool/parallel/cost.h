// A rough model of the cycles that code takes, to choose which loops get lanes.
#ifndef GADC_TOOL_PARALLEL_COST_H
#define GADC_TOOL_PARALLEL_COST_H

#include "tool/parallel/shape.h"

// The iterations that a loop is assumed to run.
double assumed_trips(const Instruction *loop);
// One instruction in scalar code, without what is nested in it.
double scalar_cost(const Instruction *instruction);
// The same with all that is nested in it.
double plain_cost(const Instruction *instruction);
// The whole loop, in lanes.
double lanes_cost(const Shape *shape);
// Whether a varying branch should be skipped when no lane takes it.
bool is_worth_skipping(const Shape *shape, const Region *branch);
// How many vectors of iterations to run side by side, to hide latency.
size_t choose_interleaving(const Shape *shape);

#endif
