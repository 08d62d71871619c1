// Reads the files of `x=@file`, `x=@file:column` and `n=rows(@file)`.
#ifndef GADC_TOOL_DRIVER_RUN_DATA_FILE_H
#define GADC_TOOL_DRIVER_RUN_DATA_FILE_H

#include "tool/driver/run/table.h"

// Turns each file among the values into a list, row by row, or into its number of rows. A file is
// read once, so all its columns have the same rows. False after reporting an error.
bool data_files_read(Arena *arena, AssignmentList assignments, Diagnostics *diagnostics);

#endif
