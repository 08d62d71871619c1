// What one cell of a data file holds.
#ifndef GADC_TOOL_RUN_INPUT_TABLE_CELL_H
#define GADC_TOOL_RUN_INPUT_TABLE_CELL_H

#include "tool/run/input/literal.h"

// Bits, so that a row can be summed up by the kinds in it.
typedef enum {
  CELL_EMPTY = 1,
  CELL_NUMBER = 2,  // With either decimal mark.
  CELL_MISSING = 4, // It stands in for a number: NA, #DIV/0!.
  CELL_FIGURES = 8, // It only starts as a number does: a date, 5%, a slip of the finger.
  CELL_WORD = 16,
} CellKind;

CellKind cell_kind(const char *cell);
// Whether it is a number if `mark` is the decimal mark. The other mark may then set off thousands.
bool cell_number(const char *cell, char mark, Literal *number);
// Whether `text` starts with what a spreadsheet leaves in a cell that it could not compute.
bool starts_with_spreadsheet_error(const char *text);

#endif
