// Lines headings up with the columns of a table's data, and finds the column that a name means.
#ifndef GADC_TOOL_RUN_INPUT_TABLE_HEADER_H
#define GADC_TOOL_RUN_INPUT_TABLE_HEADER_H

#include "tool/run/input/table.h"

typedef struct {
  RowList rows;    // The nearest to the data first, such as units and then names. A cell is the
                   // heading of the column with its index.
  RowList misfits; // Rows still nearer to the data, whose cells do not line up with the columns.
} Header;

// Requires `table->data`.
Header header_find(const Table *table);
// Whether the first column that is not empty has no heading, though the next has: R and pandas
// write row names that way.
bool header_has_row_names(const Header *header, size_t first_column);
// `name` is a heading, or a number from 1. False after reporting an error.
bool header_find_column(const Table *table, const Header *header, const char *name, size_t *column);

// Whether a cell of the row could be the heading that `name` asks for.
bool row_holds_heading(const Table *table, const Row *row, const char *name);
// The column number that `name` spells, or 0.
size_t column_number(const char *name);

#endif
