// Shortens the loops of a rehearsal, which may note more than is touched, and anything twice.
#ifndef GADC_TOOL_ENTRY_SHORTCUTS_H
#define GADC_TOOL_ENTRY_SHORTCUTS_H

#include "ir/ir.h"

void take_shortcuts(Module *module, Region *body);

#endif
