// Finds the pointers that see floating data as mere bytes or words, as a generic routine does.
// A pointer to a member that is an integer, or a string, is not one of them.
#ifndef GADC_ANALYSES_RAW_POINTERS_H
#define GADC_ANALYSES_RAW_POINTERS_H

#include "analyses/order.h"

// A set of values.
Map raw_pointers_find(Arena *arena, const Order *order);

#endif
