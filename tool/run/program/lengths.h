// Decides how long each array argument is.
#ifndef GADC_TOOL_RUN_PROGRAM_LENGTHS_H
#define GADC_TOOL_RUN_PROGRAM_LENGTHS_H

#include "tool/run/program/program.h"

// Builds the run's arguments at their final lengths. A length that was neither given nor inferred
// is measured: it is the least at which the function stays inside the array. False after reporting
// errors.
bool lengths_settle(const Program *program);

// Lays the arguments out afresh, with this much extra room. False after reporting errors.
bool lay_out_arguments(Run *run, size_t extra_size);

// Reports a failed call of the function itself, and returns false.
bool report_outcome(const Run *run, Outcome outcome);

#endif
