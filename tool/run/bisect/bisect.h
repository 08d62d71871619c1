// --bisect: finds what makes a derivative wrong.
#ifndef GADC_TOOL_RUN_BISECT_BISECT_H
#define GADC_TOOL_RUN_BISECT_BISECT_H

#include "tool/run/program/run.h"

Status run_bisect(Run *run);

#endif
