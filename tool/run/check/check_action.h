// --check: builds the derivatives, compares them with differences, and reports.
#ifndef GADC_TOOL_RUN_CHECK_CHECK_ACTION_H
#define GADC_TOOL_RUN_CHECK_CHECK_ACTION_H

#include "tool/run/program/run.h"

Status run_check(Run *run);

#endif
