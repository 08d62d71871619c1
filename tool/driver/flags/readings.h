// Reads the program as other builds would, and sees whether the chosen functions still mean the
// same.
//
// Flags and macros often differ where it does not matter, as between a static and a shared library,
// so nothing is refused for the difference alone.
#ifndef GADC_TOOL_DRIVER_FLAGS_READINGS_H
#define GADC_TOOL_DRIVER_FLAGS_READINGS_H

#include "tool/driver/compilation.h"

// Fills in `guards` and `reads_jointly`. False after reporting that builds disagree.
bool compare_readings(Compilation *compilation);

// After a refusal, names the flags with which gadc would read another branch of
// the source, if it takes that one.
void suggest_other_branch(Compilation *compilation);

#endif
