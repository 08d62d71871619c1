// Finds the source lines that have a kink at the point of a check.
#ifndef GADC_TOOL_RUN_CHECK_KINKS_H
#define GADC_TOOL_RUN_CHECK_KINKS_H

#include "tool/run/check/check.h"

// The lines that decide differently on the two sides of the check's kinks, edges and entries that
// are wrong at the point alone. Empty if there are none, or if they are in code with no body.
LocationList kinks_locate(const Check *check);

#endif
