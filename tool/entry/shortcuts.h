// Shortens the loops of a rehearsal. That is safe because a rehearsal only looks for the ends of
// arrays: it may note more than is touched, and may note anything twice.
#ifndef GADC_TOOL_ENTRY_SHORTCUTS_H
#define GADC_TOOL_ENTRY_SHORTCUTS_H

#include "ir/ir.h"

void take_shortcuts(Module *module, Region *body);

#endif
