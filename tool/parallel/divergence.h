// Inner loops that the lanes leave at different times.
//
// Lanes keep in step: all those still in a loop are on the same trip, and the reverse sweep meets
// the trips last first. So a counter stays uniform inside the loop, and a whole vector can go on
// the tape at once.
#ifndef GADC_TOOL_PARALLEL_DIVERGENCE_H
#define GADC_TOOL_PARALLEL_DIVERGENCE_H

#include "tool/parallel/shape.h"

// Fills `shape->uniformity.counters`.
void find_counters(Shape *shape);
// Whether lanes that push together are sure to pop together.
bool tape_keeps_in_step(const Shape *shape);
// A value that stands for how many trips an inner for has made. Where the lanes start it at
// different indices, they still agree on that number.
Value *trip_of(Shape *shape, const Instruction *loop);
// The offset of `access` in scalars, if it varies only with such trips; else null.
const Polynomial *offset_in_trips(Shape *shape, const Instruction *access);

#endif
