// Decides which functions to differentiate.
#ifndef GADC_TOOL_DRIVER_SELECTION_H
#define GADC_TOOL_DRIVER_SELECTION_H

#include "tool/driver/compilation.h"

// Fills `requests` from the --fn options, the pragmas or the call graph. False after reporting
// errors.
bool select_requests(Compilation *compilation);

#endif
