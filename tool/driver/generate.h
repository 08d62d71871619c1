// Turns a compilation's product into the files that the command line asks for.
#ifndef GADC_TOOL_DRIVER_GENERATE_H
#define GADC_TOOL_DRIVER_GENERATE_H

#include "tool/driver/compilation.h"
#include "tool/driver/output.h"

// The name under which the source may include its own generated header.
const char *generated_header_name(Arena *arena, const Options *options);

// Adds the source, the header and the dependency file, as far as they are wanted. False after
// reporting errors.
bool generate_files(const Compilation *compilation, OutputList *files);

#endif
