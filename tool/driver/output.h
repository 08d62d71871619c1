// Writes a set of files so that either all of them change or none does.
#ifndef GADC_TOOL_DRIVER_OUTPUT_H
#define GADC_TOOL_DRIVER_OUTPUT_H

#include "diagnostics/diagnostics.h"
#include "ir/arena.h"

typedef struct {
  const char *path, *text;
  // What a file already there must start with to be replaced. Null if the user named the path.
  const char *mark;
} OutputFile;
typedef LIST(OutputFile) OutputList;

// Whether all can be written, replacing none of `inputs`. False after reporting errors.
bool outputs_check(Arena *arena, OutputList files, StringList inputs, Diagnostics *diagnostics);
// Checks them, and writes them. False after reporting errors.
bool outputs_write(Arena *arena, OutputList files, StringList inputs, Diagnostics *diagnostics);

// Whether it is "-", a device or a pipe, which is written to and never replaced.
bool output_is_stream(const char *path);

#endif
