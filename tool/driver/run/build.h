// Builds a run's program with $CC, in the temporary folder.
#ifndef GADC_TOOL_DRIVER_RUN_BUILD_H
#define GADC_TOOL_DRIVER_RUN_BUILD_H

#include "tool/driver/run/run.h"

// Returns its path, or null after reporting errors. A product with no functions of its own, whose
// entries the source defines, gets no generated code.
const char *build_program(const Run *run, const Product *product);

// The compiler and its flags, as they are used for the source.
StringList build_command(const Run *run);

// Both return false after reporting errors. `name` is in the run's folder, and `variable` is the
// one in the environment that names the compiler.
bool build_write_file(const Run *run, const char *name, const char *text);
bool run_compiler(const Run *run, StringList command, const char *variable);

#endif
