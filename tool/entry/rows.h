// A Jacobian in one pass, for outputs that are each computed apart from the others.
#ifndef GADC_TOOL_ENTRY_ROWS_H
#define GADC_TOOL_ENTRY_ROWS_H

#include "tool/entry/signature.h"

// Makes `function` fill in the Jacobian as it runs, given as one more argument. Returns false,
// having changed nothing, if some output does not allow that.
bool fill_rows_in_passing(const Context *context, const Signature *signature, Function *function);

#endif
