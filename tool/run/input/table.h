// Splits a text or CSV file into rows and cells, however it was saved.
#ifndef GADC_TOOL_RUN_INPUT_TABLE_H
#define GADC_TOOL_RUN_INPUT_TABLE_H

#include "tool/run/input/table_cell.h"

typedef struct {
  unsigned line;
  bool is_comment;
  size_t mark_size;
  const char *text; // Of a comment, what follows its mark.
  StringList cells; // Trimmed and unquoted, without the empty ones that end the row.
  size_t width;     // With those.
} Row;
typedef LIST(Row) RowList;

typedef struct {
  Arena *arena;
  Diagnostics *diagnostics;
  Location file;
  char separator; // A space stands for any white space.
  char mark;      // The decimal mark if the file states it, or 0.
  RowList rows;   // At least one, and no empty one.
  RowList data;   // layout_find moves these out of `rows`, and leaves what stands above them.
} Table;

// For a message about rows that are too long.
#define DECIMAL_COMMA_ADVICE "; if the commas are decimal marks, make the first line sep=;"

// Fills `separator` and `rows`. Null, or why the bytes are not a table. A zero byte follows them.
const char *table_parse(Table *table, const char *bytes, size_t size);
// Reports an error at a row, and returns false.
bool table_error(const Table *table, const Row *row, const char *format, ...) PRINTF_LIKE(3);
// A place in a data file, for a message.
Location data_file_location(Arena *arena, const char *path, unsigned line);

// Fills `cells` and `width` from `text`.
void row_split(Arena *arena, Row *row, char separator);
// How many cells would be like 1,5 if spaces were the separator.
size_t spaced_decimal_commas(Arena *arena, Row row);
// Empty beyond the row's end.
const char *row_cell(const Row *row, size_t column);
// Whether some cell is of one of these kinds.
bool row_has(const Row *row, unsigned kinds);

#endif
