// Reads the files of `x=@file`, `x=@file:column` and `n=rows(@file)`.
#ifndef GADC_TOOL_RUN_INPUT_DATA_FILE_H
#define GADC_TOOL_RUN_INPUT_DATA_FILE_H

#include "tool/run/input/table.h"

// Turns each file among the values into a list, row by row, or into its number of rows. A file is
// read once, so all its columns have the same rows. False after reporting an error.
bool data_files_read(Arena *arena, AssignmentList assignments, Diagnostics *diagnostics);

#endif
