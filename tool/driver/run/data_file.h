// Reads the numbers of `x=@file`, or of one column with `x=@file:column`.
#ifndef GADC_TOOL_DRIVER_RUN_DATA_FILE_H
#define GADC_TOOL_DRIVER_RUN_DATA_FILE_H

#include "tool/driver/run/literal.h"

// Turns the assignment's file into a list, row by row. False after reporting an error.
bool data_file_read(Arena *arena, Assignment *assignment, Diagnostics *diagnostics);

// A place in a data file, for a message.
Location data_file_location(Arena *arena, const char *path, unsigned line);

#endif
