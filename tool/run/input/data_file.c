#include "tool/run/input/data_file.h"

#include <errno.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include "ir/files.h"
#include "tool/driver/text.h"
#include "tool/run/input/table_header.h"
#include "tool/run/input/table_layout.h"

// The cells that show which decimal mark is in use: 0.5 and 1,234,567 show a point.
typedef struct {
  const char *point, *comma;
  bool point_is_later;
  bool has_hundreds; // Some cell is like 950, and so would sit well beside thousands.
  bool has_tens;     // Some cell is like 85. No format writes that beside a decimal 1.250.
} Evidence;

typedef struct {
  const Table *table;
  bool picks_column;
  size_t first_column, end_column; // Those to read.
  Evidence own, whole;             // Of those columns, and of all.
} Reader;

static Evidence gather_evidence(const Table *table, size_t first_column, size_t end_column) {
  Evidence evidence = {0};
  EACH (index, table->data) {
    StringList cells = table->data.items[index].cells;
    for (size_t column = first_column; column < end_column && column < cells.count; column++) {
      const char *cell = cells.items[column];
      evidence.has_hundreds |= strlen(cell) == 3 && strspn(cell, "0123456789") == 3;
      evidence.has_tens |= strlen(cell) == 2 && strspn(cell, "0123456789") == 2;
      Literal number;
      if (strpbrk(cell, ".,")) {
        bool as_point = cell_number(cell, '.', &number), as_comma = cell_number(cell, ',', &number);
        const char **shown = as_point ? &evidence.point : &evidence.comma;
        if (as_point != as_comma && !*shown) {
          *shown = cell;
          evidence.point_is_later = as_point;
        }
      }
    }
  }
  return evidence;
}

// The decimal mark to read 1.250 or 1,250 with, or 0 if the file leaves it in doubt.
static char settle_mark(const Reader *reader, const char *cell) {
  const Evidence *own = &reader->own, *whole = &reader->whole;
  char separator = reader->table->separator;
  if (own->point || own->comma) {
    return own->point ? '.' : ',';
  }
  if (reader->table->mark) {
    return reader->table->mark;
  }
  if (strchr(cell, ',')) {
    bool is_doubtful = !whole->point == !whole->comma || (whole->point && separator == ';');
    return (char)(is_doubtful ? 0 : whole->point ? '.' : ',');
  }
  // An instrument's 1.250 may have been pasted beside a spreadsheet's 0,5.
  if (whole->comma) {
    return own->has_hundreds && !whole->point ? ',' : 0;
  }
  // Semicolons come from the countries whose points set off thousands.
  bool may_be_thousands =
      separator == ';' || own->has_hundreds || (own->has_tens && cell[strlen(cell) - 1] == '0');
  return whole->point || separator == ',' || !may_be_thousands ? '.' : 0;
}

static bool read_cell(const Reader *reader, const Row *row, size_t column, Literal *number) {
  const char *cell = row_cell(row, column);
  if (*cell == '\0') {
    return table_error(reader->table, row, "column %zu has no value; fill it in, or remove the row",
                       column + 1);
  }
  Literal other;
  bool as_point = cell_number(cell, '.', number);
  bool as_comma = strpbrk(cell, ".,") && cell_number(cell, ',', &other);
  if (!as_point && !as_comma) {
    bool suggests_column = !reader->picks_column && row->cells.count > reader->first_column + 1;
    return table_error(reader->table, row,
                       "'%.40s' is not a number; write it as a plain number, or %s", cell,
                       suggests_column ? "pick one column with @FILE:COLUMN" : "remove the row");
  }
  // The error belongs to the later of the two.
  const Evidence *own = &reader->own;
  if (own->point && own->comma && cell == (own->point_is_later ? own->point : own->comma)) {
    return table_error(reader->table, row,
                       "'%.40s' does not use the decimal mark of '%.40s'; use one mark throughout",
                       cell, own->point_is_later ? own->comma : own->point);
  }
  int mark = !as_comma ? '.' : !as_point ? ',' : settle_mark(reader, cell);
  if (!mark) {
    return table_error(reader->table, row,
                       "'%.40s' could have a decimal mark or a thousands separator; make the first "
                       "line 'decimal=.' for %g, or 'decimal=,' for %g",
                       cell, number->real, other.real);
  }
  *number = mark == ',' ? other : *number;
  number->line = row->line;
  return true;
}

// The row that says how many cells the others should have.
static const Row *model_row(const Table *table, const Header *header) {
  const Row *first = table->data.items, *misfit = header->misfits.items;
  if (table->separator != ' ' && header->rows.count > 0) {
    return &header->rows.items[header->rows.count - 1];
  }
  // Decimal commas make the rows longer than their header. A lone cell is more often a title.
  if (table->separator == ',' && misfit && !misfit->is_comment &&
      misfit->width < first->cells.count &&
      (misfit->width > 1 || cell_kind(first->text) == CELL_NUMBER)) {
    return misfit;
  }
  return first;
}

// Cells that have slipped would put another column's numbers in this one.
static bool check_alignment(const Table *table, const Header *header) {
  bool has_commas_in_header =
      header->rows.count > 0 && header->misfits.count == 0 && strchr(header->rows.items->text, ',');
  if (table->separator == ',' && !has_commas_in_header &&
      spaced_decimal_commas(table->arena, *table->data.items) > 0) {
    return table_error(
        table, table->data.items,
        "commas or spaces could part the cells of '%.40s'; put a header with commas just "
        "above it, or for spaces make the first line 'sep= '",
        table->data.items->text);
  }
  const Row *model = model_row(table, header);
  bool may_end_early = model != table->data.items; // A header vouches for such rows.
  EACH (index, table->data) {
    const Row *row = &table->data.items[index];
    bool is_long = row->cells.count > model->width;
    if (is_long || (row->width < model->cells.count && !may_end_early)) {
      return table_error(
          table, row,
          "this row has %zu value%s, but line %u has %zu, so its columns are unclear; give "
          "both as many, or put # before a note%s",
          row->cells.count, plural(row->cells.count), model->line, model->cells.count,
          table->separator == ',' && (row->width == 1 || model->width == 1) ? DECIMAL_COMMA_ADVICE
                                                                            : "");
    }
  }
  return true;
}

static bool read_rows(const Reader *reader, Arena *arena, Assignment *assignment) {
  Literal *list = &assignment->value;
  TableShape *shape = &assignment->shape;
  *list = (Literal){.kind = LITERAL_LIST};
  EACH (index, reader->table->data) {
    const Row *row = &reader->table->data.items[index];
    size_t end = reader->picks_column ? reader->end_column : row->cells.count;
    end = end > reader->first_column ? end : reader->first_column + 1;
    for (size_t column = reader->first_column; column < end; column++) {
      Literal number;
      if (!read_cell(reader, row, column, &number)) {
        return false;
      }
      APPEND(arena, list->list, number);
    }
    if (index == 0) {
      shape->columns = end - reader->first_column;
    } else if (end - reader->first_column != shape->columns && !shape->ragged_line) {
      shape->ragged_line = row->line;
    }
    shape->last_line = row->line;
  }
  return true;
}

// One use of a file.
typedef struct {
  Assignment *assignment;
  const char *path, *column; // The column may be null.
} Use;
typedef LIST(Use) UseList;

static bool read_use(Arena *arena, const Table *table, const Header *header, Use use) {
  size_t rows = table->data.count;
  use.assignment->shape = (TableShape){.path = use.path, .rows = rows};
  Reader reader = {.table = table, .picks_column = use.column, .end_column = SIZE_MAX};
  if (use.column) {
    if (!header_find_column(table, header, use.column, &reader.first_column) ||
        !check_alignment(table, header)) {
      return false;
    }
    reader.end_column = reader.first_column + 1;
  } else {
    reader.first_column = layout_first_column(table);
    reader.first_column += header_has_row_names(header, reader.first_column);
  }
  if (use.assignment->value.counts_rows) {
    // With any other count, a header taken for data leaves numbers over, which is an error.
    if (header->rows.count == 0 && !layout_check_first_row(table)) {
      return false;
    }
    use.assignment->value = (Literal){.kind = LITERAL_NUMBER, .real = (double)rows, .exact = rows};
    return true;
  }
  reader.own = gather_evidence(table, reader.first_column, reader.end_column);
  reader.whole =
      reader.own.point || reader.own.comma ? reader.own : gather_evidence(table, 0, SIZE_MAX);
  return read_rows(&reader, arena, use.assignment);
}

// Serves every use of the file that `first` names. `scratch` holds its cells meanwhile.
static bool read_uses(Arena *arena, Arena *scratch, UseList uses, Use first,
                      Diagnostics *diagnostics) {
  StringList names = {0};
  EACH (index, uses) {
    if (text_equals(uses.items[index].path, first.path) && uses.items[index].column) {
      APPEND(scratch, names, uses.items[index].column);
    }
  }
  Table table = {.arena = scratch,
                 .diagnostics = diagnostics,
                 .file = data_file_location(arena, first.path, 0)};
  size_t size = 0;
  const char *bytes = read_file(scratch, first.path, &size);
  const char *problem = bytes ? table_parse(&table, bytes, size) : strerror(errno);
  if (problem) {
    report_error(diagnostics, 0, (Location){0}, "cannot read '%s' from '%s': %s",
                 first.assignment->path, first.path, problem);
    return false;
  }
  if (!layout_find(&table, names)) {
    return false;
  }
  Header header = header_find(&table);
  EACH (index, uses) {
    if (text_equals(uses.items[index].path, first.path) &&
        !read_use(arena, &table, &header, uses.items[index])) {
      return false;
    }
  }
  return true;
}

// Splits FILE:COLUMN at the last colon that follows a file's name. A heading may have one too.
static Use use_of(Arena *arena, Assignment *assignment) {
  const char *text = assignment->value.text;
  Use use = {assignment, text, NULL};
  for (size_t size = strlen(text); size-- > 0 && access(use.path, F_OK) != 0;) {
    if (text[size] == ':') {
      use.path = arena_format(arena, "%.*s", (int)size, text);
      use.column = text + size + 1;
    }
  }
  return use;
}

bool data_files_read(Arena *arena, AssignmentList assignments, Diagnostics *diagnostics) {
  UseList uses = {0};
  EACH (index, assignments) {
    if (assignments.items[index].value.kind == LITERAL_FILE) {
      APPEND(arena, uses, use_of(arena, &assignments.items[index]));
    }
  }
  bool is_read = true;
  for (size_t index = 0; is_read && index < uses.count; index++) {
    Arena scratch = {0};
    is_read = uses.items[index].assignment->value.kind != LITERAL_FILE ||
              read_uses(arena, &scratch, uses, uses.items[index], diagnostics);
    arena_release(&scratch);
  }
  return is_read;
}
