// Prints the result of --bisect.
#ifndef GADC_TOOL_RUN_BISECT_BISECT_REPORT_H
#define GADC_TOOL_RUN_BISECT_BISECT_REPORT_H

#include "tool/run/bisect/diagnosis.h"

void report_diagnosis(const Run *run, const Diagnosis *diagnosis);

#endif
