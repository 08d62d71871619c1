// Lets a function run several times, and leave the world as if it had run once.
#ifndef GADC_TOOL_ENTRY_REPEATS_H
#define GADC_TOOL_ENTRY_REPEATS_H

#include "tool/entry/entry.h"

// Reports the effects of the source's function that cannot be undone. `function` is its normalized
// copy. No switch changes the answer.
bool check_repeatable(const Context *context, const Signature *signature, Function *function);

// Makes `derived` record in the journal what it changes and a later run would see. Its arguments
// start with the source's. Sets `is_used` if there is anything to undo. False after reporting
// errors.
bool record_for_repeating(const EntryBuilder *building, Function *derived, bool *is_used);

#endif
