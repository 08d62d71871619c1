// The range of an array that some accumulations reach, held in two variables.
#ifndef GADC_TOOL_PARALLEL_BOUNDS_H
#define GADC_TOOL_PARALLEL_BOUNDS_H

#include "analyses/independence.h"

typedef struct {
  Value *first, *end; // In scalars from the root.
} Bounds;

// The range of an access while `scope` runs, in scalars. Its bounds are null if not found.
Extent scalar_extent(Algebra *algebra, const Instruction *access, const Region *scope);

// Covers those of `sites`, which share a root, whose range is known. The others are mapped to the
// result in `unbounded`, for a trial run to include.
const Bounds *bounds_find(Builder *builder, Algebra *algebra, const Region *scope,
                          InstructionList sites, Map *unbounded);
void bounds_include(Builder *builder, Bounds bounds, Value *first, Value *end);

// Adds a private sum to its element, unless it is zero: bounds may take in addresses that the loop
// never reached, and that are not the array's.
void bounds_add_back(Builder *builder, Value *root, Value *position, Value *sum,
                     unsigned char plane);

// Whether the ranges pass the check, as a bool value.
Value *build_overlap_check(Builder *builder, Algebra *algebra, const OverlapCheck *check);

#endif
