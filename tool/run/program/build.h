// Builds a run's program with $CC, in the temporary folder.
#ifndef GADC_TOOL_RUN_PROGRAM_BUILD_H
#define GADC_TOOL_RUN_PROGRAM_BUILD_H

#include "tool/run/program/run.h"

// Returns its path, or null after reporting errors. A product with no functions of its own, whose
// entries the source defines, gets no generated code.
const char *build_program(const Run *run, const Product *product);

// The compiler and its flags, as they are used for the source.
StringList build_command(const Run *run);

#endif
