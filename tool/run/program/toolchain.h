// Writes files in a run's folder, and runs a compiler there.
#ifndef GADC_TOOL_RUN_PROGRAM_TOOLCHAIN_H
#define GADC_TOOL_RUN_PROGRAM_TOOLCHAIN_H

#include "tool/run/program/run.h"

// Both return false after reporting errors. `name` is in the run's folder, and `variable` is the
// one in the environment that names the compiler.
bool build_write_file(const Run *run, const char *name, const char *text);
bool run_compiler(const Run *run, StringList command, const char *variable);

#endif
