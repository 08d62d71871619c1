#include "tool/driver/run/table_layout.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tool/driver/run/table_header.h"

static CellKind kind_at(const Row *row, size_t column) {
  return cell_kind(row_cell(row, column));
}

static size_t first_filled(const Row *row) {
  size_t column = 0;
  while (*row->cells.items[column] == '\0') {
    column++;
  }
  return column;
}

size_t layout_first_column(const Table *table) {
  size_t first = SIZE_MAX;
  EACH (index, table->data) {
    size_t column = first_filled(&table->data.items[index]);
    first = column < first ? column : first;
  }
  return first;
}

// The row's first word that stands where `model` has a value, or null.
static const char *misplaced_word(const Row *row, const Row *model) {
  EACH (column, row->cells) {
    if (kind_at(row, column) == CELL_WORD && !(kind_at(model, column) & (CELL_WORD | CELL_EMPTY))) {
      return row->cells.items[column];
    }
  }
  return NULL;
}

// Whether it has several values and no word, or is built like the last row that has a number.
static bool is_plainly_data(const Row *row, const Row *last) {
  bool is_like_last = row->cells.count == last->cells.count && !misplaced_word(row, last);
  return row_has(row, CELL_NUMBER) &&
         (is_like_last || (row->cells.count > first_filled(row) + 1 && !row_has(row, CELL_WORD)));
}

// Whether the row just above the data could be data with a slip in it. `above` may be null.
static bool could_be_data(const Row *row, const Row *above, const Row *model) {
  size_t column = first_filled(model);
  CellKind kind = kind_at(row, column);
  bool starts_alike = kind == kind_at(model, column), is_as_wide = row->width == model->width;
  if (!row_has(row, CELL_WORD) || (starts_alike && kind != CELL_WORD)) {
    return true;
  }
  bool is_under_header = above && above->line + 1 == row->line &&
                         above->cells.count == model->cells.count && !row_has(above, CELL_NUMBER);
  if (row_has(row, CELL_NUMBER)) {
    return starts_alike || is_as_wide || is_under_header;
  }
  // A label and a word. Dashes only underline the header.
  return starts_alike && is_as_wide && is_under_header && !strstr(row->text, "---");
}

// The index of the nearest row before `index` that is not a comment, or SIZE_MAX.
static size_t previous(RowList rows, size_t index) {
  while (index > 0 && rows.items[index - 1].is_comment) {
    index--;
  }
  return index > 0 ? index - 1 : SIZE_MAX;
}

// The index of the first row that may be data, or the count if none has a number.
static size_t find_start(RowList rows) {
  size_t last = previous(rows, rows.count), start = 0;
  while (last != SIZE_MAX && !row_has(&rows.items[last], CELL_NUMBER)) {
    last = previous(rows, last);
  }
  if (last == SIZE_MAX) {
    return rows.count;
  }
  while (rows.items[start].is_comment || !is_plainly_data(&rows.items[start], &rows.items[last])) {
    start++;
  }
  const Row *model = &rows.items[start];
  for (size_t index; (index = previous(rows, start)) != SIZE_MAX; start = index) {
    size_t above = previous(rows, index);
    if (!could_be_data(&rows.items[index], above == SIZE_MAX ? NULL : &rows.items[above], model)) {
      break;
    }
  }
  return start;
}

static bool holds_any(const Table *table, const Row *row, StringList names, size_t width) {
  EACH (index, names) {
    size_t number = column_number(names.items[index]);
    if ((number == 0 || number > width) && row_holds_heading(table, row, names.items[index])) {
      return true;
    }
  }
  return false;
}

static bool is_year(const char *cell) {
  long number = strtol(cell, NULL, 10);
  return number >= 1900 && number < 2200;
}

// Whether it numbers the columns: `,0,1,2` as pandas does, or `site,2019,2020`.
static bool counts_columns(const Row *row, const Row *next) {
  long first = strtol(row_cell(row, 1), NULL, 10);
  bool is_index = kind_at(row, 0) == CELL_EMPTY && kind_at(next, 0) != CELL_EMPTY && first == 0;
  bool has_years = kind_at(row, 0) == CELL_WORD && is_year(row_cell(row, 1)) &&
                   is_year(row_cell(row, 2)) && !is_year(row_cell(next, 1));
  bool counts = is_index || has_years;
  for (size_t column = 1; counts && column < row->cells.count; column++) {
    char *end = NULL;
    counts = strtol(row->cells.items[column], &end, 10) == first + (long)column - 1 &&
             end > row->cells.items[column] && *end == '\0';
  }
  return counts;
}

// Moves `start` past a header that was taken for data: one with numbers among its headings, or
// one under settings that look like labelled rows.
static size_t pass_header(const Table *table, size_t start, StringList names) {
  RowList rows = table->rows;
  size_t width = rows.items[start].cells.count, above = previous(rows, start);
  bool has_header = above != SIZE_MAX && rows.items[above].cells.count == width;
  if (!has_header && start + 1 < rows.count &&
      counts_columns(&rows.items[start], &rows.items[start + 1])) {
    return start + 1;
  }
  for (size_t index = 0; index < rows.count; index++) {
    const Row *row = &rows.items[index];
    if (index >= start && row->is_comment) {
      continue;
    }
    bool has_number = row_has(row, CELL_NUMBER);
    if (index >= start && has_number && !row_has(row, CELL_WORD) && first_filled(row) == 0) {
      break;
    }
    if (holds_any(table, row, names, width)) {
      return index == start || (index > start && !has_number) ? index + 1 : start;
    }
  }
  return start;
}

static bool is_summary_label(const char *cell) {
  static const char *const words[] = {
      "total",      "subtotal", "grand total", "sum",    "mean",   "average", "summe",    "gesamt",
      "mittelwert", "somme",    "moyenne",     "totale", "totaal", "suma",    "promedio", NULL};
  size_t size = strcspn(cell, ":");
  for (const char *const *word = words; *word; word++) {
    if (strlen(*word) == size && strncasecmp(cell, *word, size) == 0) {
      return true;
    }
  }
  return false;
}

static bool refuse_as_total(const Table *table, const Row *row, size_t column) {
  return table_error(table, row,
                     "this row starts with '%.40s', so it could be a total or data; put # before "
                     "it, or start it like the rows above",
                     row_cell(row, column));
}

// A total has a telling label, or is the last row and the only one without a label.
static bool check_totals(const Table *table, size_t column) {
  bool has_gap = false;
  EACH (index, table->data) {
    const Row *row = &table->data.items[index];
    bool is_gap = *row_cell(row, column) == '\0';
    if (index >= 2 && (is_summary_label(row_cell(row, column)) ||
                       (is_gap && !has_gap && index + 1 == table->data.count))) {
      return refuse_as_total(table, row, column);
    }
    has_gap |= is_gap;
  }
  return true;
}

// Settings before rows of numbers, and statistics after them, start with a word. Their numbers
// would pass unnoticed in any other column.
static bool check_ends(const Table *table, size_t column) {
  const Row *rows = table->data.items;
  size_t count = table->data.count, top = 0, end = count;
  while (top < count && kind_at(&rows[top], column) == CELL_WORD) {
    top++;
  }
  while (end > top && kind_at(&rows[end - 1], column) == CELL_WORD) {
    end--;
  }
  // Labels such as A1 and 12 may mix throughout, and so may labels and gaps.
  bool has_labels = top == end;
  for (size_t index = top; !has_labels && index < end && end - top < count; index++) {
    has_labels = kind_at(&rows[index], column) & (CELL_WORD | CELL_EMPTY);
  }
  if (!has_labels && top > 0) {
    return table_error(
        table, &rows[top - 1],
        "this row starts with '%.40s', so it could be a header, a note or data; put # "
        "before it, start it like the rows below, or ask for a heading in it",
        row_cell(&rows[top - 1], column));
  }
  return has_labels || end == count || refuse_as_total(table, &rows[end], column);
}

// A row of words is a second header or a note. Without a header, so may be a first row with one.
static bool check_words(const Table *table) {
  const Row *model = &table->data.items[table->data.count - 1];
  while (model > table->data.items && !row_has(model, CELL_NUMBER)) {
    model--;
  }
  EACH (index, table->data) {
    const Row *row = &table->data.items[index];
    bool is_suspect =
        !row_has(row, CELL_NUMBER) || (index == 0 && kind_at(row, first_filled(row)) != CELL_WORD &&
                                       header_find(table).rows.count == 0);
    const char *word = is_suspect ? misplaced_word(row, model) : NULL;
    if (word) {
      return table_error(table, row,
                         "'%.40s' is not a number; mend it, or put # before each line that is not "
                         "part of the table",
                         word);
    }
  }
  return true;
}

bool layout_find(Table *table, StringList names) {
  size_t start = find_start(table->rows);
  if (start < table->rows.count) {
    start = pass_header(table, start, names);
  }
  table->data = (RowList){.items = table->rows.items + start};
  for (size_t index = start; index < table->rows.count; index++) {
    if (!table->rows.items[index].is_comment) {
      table->data.items[table->data.count++] = table->rows.items[index];
    }
  }
  if (table->data.count == 0) {
    const Row *last = &table->rows.items[table->rows.count - 1];
    return table_error(table, last,
                       "the file holds no numbers, and ends with '%.60s'; a number has no unit or "
                       "other sign in its cell",
                       last->text);
  }
  table->rows.count = start;
  size_t column = layout_first_column(table);
  return check_words(table) && check_ends(table, column) && check_totals(table, column);
}
