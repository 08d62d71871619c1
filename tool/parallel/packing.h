// An inner loop that strides through an array of records, once for each iteration of an outer loop,
// gets a packed copy of each member that it uses. Its vectors are then contiguous.
#ifndef GADC_TOOL_PARALLEL_PACKING_H
#define GADC_TOOL_PARALLEL_PACKING_H

#include "tool/parallel/shape.h"

// Returns whether it packed anything, which leaves `shape` stale.
bool pack_strided_arrays(Module *module, const Shape *shape);

#endif
