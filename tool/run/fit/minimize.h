// --minimize: optimizes the --wrt arguments with libgad.
#ifndef GADC_TOOL_RUN_FIT_MINIMIZE_H
#define GADC_TOOL_RUN_FIT_MINIMIZE_H

#include "tool/run/program/run.h"

// Adds the trace and the plot to `files`, if they were asked for.
Status run_minimize(Run *run, OutputList *files);

#endif
