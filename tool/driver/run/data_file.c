#include "tool/driver/run/data_file.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/path.h"
#include "tool/driver/run/table.h"
#include "tool/driver/text.h"

enum { LONGEST_NUMBER = 400 };
static const char digits[] = "0123456789";

typedef struct {
  Arena *arena;
  Diagnostics *diagnostics;
  const char *path;
  Table table;
  size_t first_row;                // The rows before it are titles and the header.
  size_t first_column, end_column; // Those to read.
  char decimal_mark;               // 0 if no cell settles it.
} Reader;

Location data_file_location(Arena *arena, const char *path, unsigned line) {
  SourceFile *file = NEW(arena, SourceFile);
  file->path = path;
  return (Location){.file = file, .line = line};
}

static Location row_location(const Reader *reader, const Row *row) {
  return data_file_location(reader->arena, reader->path, row->line);
}

static const char *without_sign(const char *cell) {
  return cell + (*cell == '-' || *cell == '+');
}

static bool looks_numeric(const char *cell) {
  const char *start = without_sign(cell);
  return isdigit((unsigned char)start[*start == '.' || *start == ',']) ||
         strcasecmp(start, "inf") == 0 || strcasecmp(start, "nan") == 0;
}

// A title may hold a number, as in "Run 3". A row of data starts with one, or is as
// long as the last row, with a label first or a slip in it.
static bool is_data(const Reader *reader, const Row *row) {
  const Row *last = &reader->table.rows.items[reader->table.rows.count - 1];
  bool has_number = false;
  EACH (index, row->cells) {
    has_number |= looks_numeric(row->cells.items[index]);
  }
  bool is_prose = reader->table.separator == ' ' && looks_numeric(last->cells.items[0]);
  return looks_numeric(row->cells.items[0]) ||
         (has_number && !is_prose && row->cells.count == last->cells.count);
}

static const Row *header_of(const Reader *reader) {
  return reader->first_row > 0 ? &reader->table.rows.items[reader->first_row - 1] : NULL;
}

static bool choose_column(Reader *reader, const char *name) {
  const Row *header = NULL;
  // A row of units may stand between the names and the numbers.
  for (size_t row = reader->first_row; row-- > 0;) {
    header = &reader->table.rows.items[row];
    EACH (index, header->cells) {
      if (strcasecmp(header->cells.items[index], name) == 0) {
        reader->first_column = index;
        reader->end_column = index + 1;
        return true;
      }
    }
  }
  size_t number = name[strspn(name, digits)] == '\0' ? strtoul(name, NULL, 10) : 0;
  if (number > 0) {
    reader->first_column = number - 1;
    reader->end_column = number;
    return true;
  }
  header = header_of(reader);
  report_error(reader->diagnostics, 0,
               row_location(reader, header ? header : reader->table.rows.items),
               "no column is named '%s'; give %s%s, or its number from 1", name,
               header ? "one of " : "the file a header",
               header ? list_join(reader->arena, header->cells, ", ") : "");
  return false;
}

// A spreadsheet's table need not start in its first column.
static void skip_empty_columns(Reader *reader) {
  reader->first_column = reader->end_column = (size_t)-1;
  for (size_t row = reader->first_row; row < reader->table.rows.count; row++) {
    size_t column = 0;
    while (*reader->table.rows.items[row].cells.items[column] == '\0') {
      column++;
    }
    reader->first_column = column < reader->first_column ? column : reader->first_column;
  }
}

// Whether `mark` could be separating thousands in this cell, as in 1,234,567.
static bool groups_thousands(const char *cell, char mark) {
  const char *next = without_sign(cell);
  size_t size = strspn(next, digits);
  if (size < 1 || size > 3 || *next == '0' || next[size] != mark) {
    return false;
  }
  for (next += size; *next == mark; next += 4) {
    if (strspn(next + 1, digits) != 3) {
      return false;
    }
  }
  return *next == '\0' || *next == '.' || *next == ',';
}

// The decimal mark that this cell proves, or 0.
static char proven_mark(const char *cell) {
  const char *point = strrchr(cell, '.'), *comma = strrchr(cell, ',');
  if (point && comma) {
    return point > comma ? '.' : ',';
  }
  const char *mark = point ? point : comma;
  if (!mark || groups_thousands(cell, *mark)) {
    return 0;
  }
  return *mark;
}

static size_t end_of(const Reader *reader, const Row *row) {
  return reader->end_column < row->cells.count ? reader->end_column : row->cells.count;
}

static char find_decimal_mark(const Reader *reader) {
  for (size_t index = reader->first_row; index < reader->table.rows.count; index++) {
    const Row *row = &reader->table.rows.items[index];
    for (size_t column = reader->first_column; column < end_of(reader, row); column++) {
      if (proven_mark(row->cells.items[column])) {
        return proven_mark(row->cells.items[column]);
      }
    }
  }
  return 0;
}

// Null, or what is wrong with the cell.
static const char *parse_cell(const Reader *reader, const char *cell, Literal *number) {
  if (!reader->decimal_mark && strchr(cell, ',')) {
    return "could have a decimal comma or a thousands separator; write it with a decimal point "
           "and no comma";
  }
  char grouping = reader->decimal_mark == ',' ? '.' : ',';
  if (strchr(cell, grouping) && !groups_thousands(cell, grouping)) {
    return "does not use the decimal mark of the other numbers";
  }
  if (strlen(cell) >= LONGEST_NUMBER) {
    return "is too long for a number";
  }
  char plain[LONGEST_NUMBER], *next = plain;
  for (bool is_hexadecimal = strpbrk(cell, "xX"); *cell; cell++) {
    bool is_fortran_exponent = !is_hexadecimal && (*cell == 'D' || *cell == 'd');
    if (*cell != grouping) {
      *next++ = (char)(is_fortran_exponent ? 'e' : *cell == ',' ? '.' : *cell);
    }
  }
  *next = '\0';
  if (!number_parse(plain, number) || isnan(number->real)) {
    return reader->end_column == reader->first_column + 1
               ? "is not a number; mend it, or remove the row"
               : "is not a number; mend it, or pick one column with @FILE:COLUMN";
  }
  return NULL;
}

static bool read_row(const Reader *reader, const Row *row, Literal *list) {
  bool is_one_column = reader->end_column == reader->first_column + 1;
  size_t end = is_one_column ? reader->end_column : row->cells.count;
  for (size_t column = reader->first_column; column < end; column++) {
    const char *cell = column < row->cells.count ? row->cells.items[column] : "";
    if (*cell == '\0') {
      report_error(reader->diagnostics, 0, row_location(reader, row),
                   "column %zu has no value; fill it in, or remove the row", column + 1);
      return false;
    }
    Literal number;
    const char *problem = parse_cell(reader, cell, &number);
    if (problem) {
      report_error(reader->diagnostics, 0, row_location(reader, row), "'%.40s' %s", cell, problem);
      return false;
    }
    number.line = row->line;
    APPEND(reader->arena, list->list, number);
  }
  return true;
}

// Cells that have slipped, say by a decimal comma, would put another column's numbers in this one.
static bool check_alignment(const Reader *reader, const Row *row) {
  const Row *model = header_of(reader);
  if (!model || reader->table.separator == ' ' || model->cells.count < reader->end_column) {
    model = &reader->table.rows.items[reader->first_row];
  }
  if (row->cells.count > model->cells.count ||
      (row->cells.count < model->cells.count && reader->table.separator == ' ')) {
    report_error(reader->diagnostics, 0, row_location(reader, row),
                 "this row has %zu values, but line %u has %zu, so its columns are unclear",
                 row->cells.count, model->line, model->cells.count);
    return false;
  }
  return true;
}

static bool read_rows(const Reader *reader, bool picks_column, Assignment *assignment) {
  Literal *list = &assignment->value;
  TableShape *shape = &assignment->shape;
  *list = (Literal){.kind = LITERAL_LIST};
  *shape = (TableShape){.path = reader->path};
  for (size_t index = reader->first_row; index < reader->table.rows.count; index++) {
    const Row *row = &reader->table.rows.items[index];
    size_t before = list->list.count;
    if ((picks_column && !check_alignment(reader, row)) || !read_row(reader, row, list)) {
      return false;
    }
    if (shape->rows++ == 0) {
      shape->columns = list->list.count;
    } else if (list->list.count - before != shape->columns && !shape->ragged_line) {
      shape->ragged_line = row->line;
    }
    shape->last_line = row->line;
  }
  return true;
}

// Splits FILE:COLUMN, unless a file has that whole name. Returns the column, or null.
static const char *split_column(Reader *reader) {
  const char *colon = strrchr(reader->path, ':');
  if (!colon || access(reader->path, F_OK) == 0) {
    return NULL;
  }
  reader->path = arena_format(reader->arena, "%.*s", (int)(colon - reader->path), reader->path);
  return colon + 1;
}

bool data_file_read(Arena *arena, Assignment *assignment, Diagnostics *diagnostics) {
  Reader reader = {.arena = arena, .diagnostics = diagnostics, .path = assignment->value.text};
  const char *column = split_column(&reader);
  size_t size = 0;
  const char *bytes = read_file(arena, reader.path, &size);
  const char *problem = bytes ? table_parse(arena, bytes, size, &reader.table) : strerror(errno);
  while (!problem && reader.first_row < reader.table.rows.count &&
         !is_data(&reader, &reader.table.rows.items[reader.first_row])) {
    reader.first_row++;
  }
  if (problem || reader.first_row == reader.table.rows.count) {
    report_error(diagnostics, 0, (Location){0}, "cannot read '%s' from '%s': %s", assignment->path,
                 reader.path, problem ? problem : "it holds no numbers");
    return false;
  }
  if (assignment->value.counts_rows) {
    size_t rows = reader.table.rows.count - reader.first_row;
    assignment->value = (Literal){.kind = LITERAL_NUMBER, .real = (double)rows, .exact = rows};
    assignment->shape = (TableShape){.path = reader.path, .rows = rows};
    return true;
  }
  if (!column) {
    skip_empty_columns(&reader);
  } else if (!choose_column(&reader, column)) {
    return false;
  }
  reader.decimal_mark = find_decimal_mark(&reader);
  return read_rows(&reader, column != NULL, assignment);
}
