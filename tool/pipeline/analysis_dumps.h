// Prints what an analysis finds, as notes beside the IR that is about to be differentiated.
#ifndef GADC_TOOL_PIPELINE_ANALYSIS_DUMPS_H
#define GADC_TOOL_PIPELINE_ANALYSIS_DUMPS_H

#include "analyses/activity.h"
#include "tool/decisions.h"

// The name that --dump-ir takes for each, or null past the last.
const char *analysis_dump_name(size_t index);
// Prints the one that --dump-ir names, if it names one.
void dump_analysis(const Context *context, Function *root, InputList inputs);

#endif
