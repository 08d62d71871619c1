// Questions about types as the user wrote them, with their typedefs and qualifiers.
#ifndef GADC_TOOL_DRIVER_DECLARED_H
#define GADC_TOOL_DRIVER_DECLARED_H

#include "ir/type.h"

// Whether it is a pointer to something that is not const.
bool points_to_writable(const Type *declared);

#endif
