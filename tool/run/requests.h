// Runs a function from the command line. This is a program of its own, built on the compiler:
//
//   input/    reads --at and data files
//   runner/   is the fixed part of the program that gadc builds
//   program/  builds that program, and calls into it
//   check/    compares its derivatives with differences, for --check
//   bisect/   finds what makes one wrong, for --bisect
//   fit/      optimizes with it, for --minimize
#ifndef GADC_TOOL_RUN_REQUESTS_H
#define GADC_TOOL_RUN_REQUESTS_H

#include "tool/driver/compilation.h"
#include "tool/driver/output.h"

// Does what --check, --bisect or --minimize asks, and adds the files that it was asked for.
Status run_requests(Compilation *compilation, OutputList *files);

#endif
