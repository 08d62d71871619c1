// Lanes give private memory another layout, which a fill of bytes knows nothing of.
#ifndef GADC_TOOL_PARALLEL_FILLS_H
#define GADC_TOOL_PARALLEL_FILLS_H

#include "ir/ir.h"

// Turns each fill of zeros in an array that is local to a loop into a loop of stores.
void spell_out_fills(Module *module, Function *root);

#endif
