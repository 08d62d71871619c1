// Bounds a reach by a formula that costs nothing, and may say that more is touched than is.
#ifndef GADC_TOOL_ENTRY_ROUGH_H
#define GADC_TOOL_ENTRY_ROUGH_H

#include "tool/entry/reaches.h"

// The result has no provisos, and is moved out of every loop and branch that a formula can cover.
Reach reach_roughened(Pieces *pieces, const Reach *exact);

#endif
