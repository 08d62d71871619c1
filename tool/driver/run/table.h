// Splits a text or CSV file into rows and cells, however it was saved.
#ifndef GADC_TOOL_DRIVER_RUN_TABLE_H
#define GADC_TOOL_DRIVER_RUN_TABLE_H

#include "ir/arena.h"

typedef struct {
  unsigned line;
  StringList cells; // Trimmed and unquoted, without the empty ones that end the row.
} Row;

typedef struct {
  LIST(Row) rows; // Without comments and empty rows.
  char separator; // A space stands for any white space.
} Table;

// Null, or why the bytes are not a table.
const char *table_parse(Arena *arena, const char *bytes, size_t size, Table *table);

#endif
