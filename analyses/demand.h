// Which values does some later use need something of? A helper for analyses that work backward.
//
// If `floor(y)` needs the exact bits of `y`, and `y` is loaded from `a[i]`, then so do the values
// stored in `a`.
//
// A need is a bit. It passes by itself through regions, calls, the tape and memory; the client says
// where it starts, and what arithmetic and accumulations do with it. When unsure we pass it on.
#ifndef GADC_ANALYSES_DEMAND_H
#define GADC_ANALYSES_DEMAND_H

#include "analyses/order.h"

enum { MOST_NEEDS = 4 };

typedef struct {
  const Aliases *aliases;
  Map needs;               // By value.
  Marks loads[MOST_NEEDS]; // By bit.
  unsigned lasting;        // The needs that pass through memory.
  bool changed;
} Demand;

// Calls `demand_add` for the operands of a pure or opaque instruction, or of an access.
typedef void DemandRule(Demand *demand, const Instruction *instruction, const void *context);

Demand *demand_analyze(Arena *arena, const Order *order, unsigned lasting, DemandRule *rule,
                       const void *context);
// Only floats have needs.
void demand_add(Demand *demand, const Value *value, unsigned needs);
// The same for what `reader` finds in `place`.
void demand_add_place(Demand *demand, const Instruction *reader, const Place *place,
                      unsigned needs);
unsigned demand_of(const Demand *demand, const Value *value);
// The needs of the instruction's results, and of all that it writes.
unsigned demand_of_outputs(const Demand *demand, const Instruction *instruction);

#endif
