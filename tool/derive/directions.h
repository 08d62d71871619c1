// Makes a derived function carry several directions at once, so that they share the work on values.
// A direction is one set of tangents or seeds, and gives one column or row of a matrix.
#ifndef GADC_TOOL_DERIVE_DIRECTIONS_H
#define GADC_TOOL_DERIVE_DIRECTIONS_H

#include "tool/decisions.h"

// The arguments of `root` from `first` on belong to one direction, as do its results but the first,
// and the twins in `plane`. Each further direction gets its own, after those. Returns false, having
// changed nothing, if a direction reaches something that cannot be done twice.
bool multiply_directions(const Context *context, Function *root, size_t first, unsigned plane,
                         size_t count);

#endif
