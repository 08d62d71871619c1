// Tells a table's data from the notes and the header above it.
//
// To drop a row of data is as wrong as to read a note, and neither would show. So a row in doubt
// counts as data, and is then refused by line.
#ifndef GADC_TOOL_RUN_INPUT_TABLE_LAYOUT_H
#define GADC_TOOL_RUN_INPUT_TABLE_LAYOUT_H

#include "tool/run/input/table.h"

// Fills `table->data` with at least one row. `names` are the columns that are asked for: a row in
// doubt that holds one is the header. False after reporting an error.
bool layout_find(Table *table, StringList names);
// For a table with no header: whether its first row is surely not one made of numbers, such as
// `site,10,20`. False after reporting an error.
bool layout_check_first_row(const Table *table);
// The first column with anything in it. A spreadsheet's table need not start in its first.
size_t layout_first_column(const Table *table);

#endif
