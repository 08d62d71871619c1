// Prints the result of --bisect.
#ifndef GADC_TOOL_DRIVER_RUN_BISECT_REPORT_H
#define GADC_TOOL_DRIVER_RUN_BISECT_REPORT_H

#include "tool/driver/run/bisect.h"

void report_diagnosis(const Run *run, const Diagnosis *diagnosis);

#endif
