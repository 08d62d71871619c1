// Questions about types as the user wrote them, with their typedefs and qualifiers.
#ifndef GADC_TOOL_DRIVER_DECLARED_H
#define GADC_TOOL_DRIVER_DECLARED_H

#include "tool/request.h"

// Whether it is a pointer to something that is not const.
bool points_to_writable(const Type *declared);

// How many elements of its canonical type a pointer parameter leads to, in C; null if unknown.
const char *element_count_text(Arena *arena, const Entry *entry, size_t position);

#endif
