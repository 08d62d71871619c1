// Gathers and scatters cost a load or store for each lane. Where two of them reach neighbouring
// doubles, such as the x and y of a vertex, each lane can move both at once.
//
//   a = gather(x, at); b = gather(x + 1, at);   =>   a, b = gather_pair(x, at);
#ifndef GADC_TOOL_PARALLEL_PAIRS_H
#define GADC_TOOL_PARALLEL_PAIRS_H

#include "ir/ir.h"

void pair_neighbours(Module *module, Function *root);

#endif
