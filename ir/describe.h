// Makes up names that say what a value is, such as `side_minus_one` or `exp_x_i`.
#ifndef GADC_IR_DESCRIBE_H
#define GADC_IR_DESCRIBE_H

#include "ir/ir.h"

// Its own name, or its formula in words. Null if that would be too long to help.
const char *value_description(Arena *arena, const Value *value);
// Likewise for what a pointer points to.
const char *place_description(Arena *arena, const Value *address);
// The name of the array or member that a pointer is in, or null.
const char *container_name(const Value *address);
// Such as `p2` for p[2].
const char *element_name(Arena *arena, const char *array, int64_t index);
// The value behind casts, and behind the steps that put one in lanes.
const Value *value_underlying(const Value *value);

#endif
