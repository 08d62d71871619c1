// Prints the result of --minimize.
#ifndef GADC_TOOL_RUN_FIT_FIT_REPORT_H
#define GADC_TOOL_RUN_FIT_FIT_REPORT_H

#include "tool/run/program/run.h"

// Adds the trace and the plot to `files`. False after reporting errors.
bool report_fit(const Run *run, const gad_run_fit *fit, OutputList *files);

#endif
