// Bounds a reach by a formula that costs nothing, and may say that more is touched than is.
#ifndef GADC_TOOL_ENTRY_ROUGH_H
#define GADC_TOOL_ENTRY_ROUGH_H

#include "tool/entry/reaches.h"

// It has no provisos, and is outside all the regions that it can leave so.
Reach reach_roughened(Pieces *pieces, const Reach *exact);

#endif
