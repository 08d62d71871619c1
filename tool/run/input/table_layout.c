#include "tool/run/input/table_layout.h"

#include <ctype.h>
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "tool/driver/text.h"
#include "tool/run/input/table_header.h"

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

// Whether its cells from `first` on are 0, 1, 2 and so on, as pandas heads columns with no names.
static bool counts_columns(const Row *row, size_t first) {
  bool counts = row->cells.count > first;
  for (size_t column = first; counts && column < row->cells.count; column++) {
    const char *cell = row->cells.items[column];
    counts = column == first ? text_equals(cell, "0") : column_number(cell) == column - first;
  }
  return counts;
}

// R quotes every heading, even 400, and no number of the data. A spreadsheet quotes only for a
// comma.
static bool quotes_numbers(const Row *row, const Row *below) {
  size_t quotes = 0;
  for (const char *next = row->text; *next; next++) {
    quotes += *next == '"';
  }
  bool has_comma = false;
  EACH (column, row->cells) {
    has_comma |= strchr(row->cells.items[column], ',') != NULL;
  }
  const char *close = strrchr(below->text, '"');
  return quotes == 2 * row->width && !has_comma && !below->is_comment &&
         kind_at(below, row->width - 1) == CELL_NUMBER && (!close || strpbrk(close, "0123456789"));
}

// Moves `start` past a header that was taken for data: one with numbers among its headings, or
// one under settings that look like labelled rows, or like a table of their own.
static size_t pass_header(const Table *table, size_t start, StringList names) {
  RowList rows = table->rows;
  size_t width = rows.items[start].cells.count, above = previous(rows, start);
  bool has_header = above != SIZE_MAX && rows.items[above].cells.count == width;
  const Row *first = &rows.items[start];
  if (!has_header && start + 1 < rows.count &&
      (quotes_numbers(first, first + 1) ||
       (counts_columns(first, 1) && kind_at(first, 0) == CELL_EMPTY &&
        kind_at(first + 1, 0) != CELL_EMPTY))) {
    return start + 1;
  }
  bool has_passed_numbers = false;
  for (size_t index = 0; index < rows.count; index++) {
    const Row *row = &rows.items[index];
    if ((index >= start && row->is_comment) ||
        (has_passed_numbers && (!has_header || row->line == row[-1].line + 1))) {
      continue;
    }
    bool has_number = row_has(row, CELL_NUMBER);
    if (index >= start && has_number && !row_has(row, CELL_WORD) && first_filled(row) == 0) {
      has_passed_numbers = true;
    } else if (holds_any(table, row, names, width)) {
      return index == start || (index > start && !has_number) ? index + 1 : start;
    }
  }
  return start;
}

// Whether the cell's first word, or its plural, is in a list that has a space on each side of each.
static bool starts_with_one_of(const char *cell, const char *words) {
  int size = strpbrk(cell, "0123456789") ? 0 : (int)strcspn(cell, " :(."); // Std 3 is a sample.
  for (int letters = size; letters > 0 && letters >= size - (cell[size - 1] == 's'); letters--) {
    char word[16];
    if (snprintf(word, sizeof word, " %.*s ", letters, cell) < (int)sizeof word &&
        strcasestr(words, word)) {
      return true;
    }
  }
  return false;
}

static bool refuse_unlike(const Table *table, const Row *row, size_t column, const char *doubt) {
  const char *cell = row_cell(row, column);
  return table_error(table, row,
                     "this row has %s in column %zu, so it could be %s or data; put # before "
                     "it, or make it like the other rows",
                     *cell ? arena_format(table->arena, "'%.40s'", cell) : "a gap", column + 1,
                     doubt);
}

static bool check_totals(const Table *table, size_t column) {
  static const char totals[] = " total subtotal sum mean average avg median stdev stddev summe "
                               "gesamt mittelwert somme moyenne totale totaal suma promedio ";
  // Further from the end, SD is more likely South Dakota, and Max a name.
  static const char statistics[] = " sd sem std variance min max minimum maximum all overall ";
  for (size_t index = 2; index < table->data.count; index++) {
    const char *label = row_cell(&table->data.items[index], column);
    if (starts_with_one_of(label, totals) || strcasecmp(label, "grand total") == 0 ||
        (index + 3 >= table->data.count && starts_with_one_of(label, statistics))) {
      return refuse_unlike(table, &table->data.items[index], column, "a total");
    }
  }
  return true;
}

// Settings before the data, and statistics after them, have `odd` kinds of cell where the rows
// between have none. Their numbers would pass unnoticed in any other column.
static bool check_ends(const Table *table, size_t column, unsigned odd) {
  const Row *rows = table->data.items;
  size_t count = table->data.count, top = 0, end = count;
  while (top < count && kind_at(&rows[top], column) & odd) {
    top++;
  }
  while (end > top && kind_at(&rows[end - 1], column) & odd) {
    end--;
  }
  // Labels such as A1 and 12 may mix throughout, and so may labels and gaps.
  bool mixes = top == end;
  for (size_t index = top; !mixes && index < end && end - top < count; index++) {
    mixes = kind_at(&rows[index], column) & (odd | CELL_EMPTY);
  }
  if (!mixes && top > 0 && column == layout_first_column(table)) {
    return refuse_unlike(table, &rows[top - 1], column, "a header, a note");
  }
  return mixes || end == count || refuse_unlike(table, &rows[end], column, "a total");
}

// A comment mark can also begin a cell: a sample called #12, or Excel's ######## for a wide number.
static bool check_comments(const Table *table, size_t start) {
  const Row *model = &table->rows.items[start];
  bool has_labels = kind_at(model, 0) == CELL_WORD;
  EACH (index, table->rows) {
    const Row *row = &table->rows.items[index];
    if (!row->is_comment || row->width != model->width || !row_has(row, CELL_NUMBER)) {
      continue;
    }
    bool is_name = has_labels && (row->text[-1] == '%' || isdigit((unsigned char)*row->text));
    if (is_name || (*row->text == table->separator && row->mark_size > 3 && *row->text != ' ')) {
      return table_error(table, row,
                         "this could be a comment or a row of data; start it with '# ', or put its "
                         "first cell in quotes");
    }
  }
  return true;
}

// Under a header that is a comment, the header of a second table is one too.
static bool check_second_header(const Table *table, size_t start) {
  const Row *header = start > 0 ? &table->rows.items[start - 1] : NULL;
  for (size_t index = start; header && header->is_comment && index + 1 < table->rows.count;
       index++) {
    const Row *row = &table->rows.items[index];
    size_t shared = 0;
    for (size_t column = 0;
         row->is_comment && row->width == header->width && column < row->cells.count; column++) {
      shared += list_holds(header->cells, row->cells.items[column]);
    }
    if (shared > 0 && !row_has(row, CELL_NUMBER) && !text_equals(row->text, header->text)) {
      return table_error(table, row,
                         "this header is not that of line %u; put each table in a file of its own",
                         header->line);
    }
  }
  return true;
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
  if (start < table->rows.count &&
      (!check_comments(table, start) || !check_second_header(table, start))) {
    return false;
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
  bool is_clear =
      check_words(table) && check_totals(table, column) && check_ends(table, column, CELL_EMPTY);
  for (; is_clear && column < table->data.items->cells.count; column++) {
    is_clear = check_ends(table, column, CELL_WORD);
  }
  return is_clear;
}

static bool ascends(const Row *row) {
  double last = -INFINITY;
  for (size_t column = 1; column < row->cells.count; column++) {
    Literal number;
    const char *cell = row->cells.items[column];
    if (!(cell_number(cell, '.', &number) || cell_number(cell, ',', &number)) ||
        number.real <= last) {
      return false;
    }
    last = number.real;
  }
  return row->cells.count > 2;
}

bool layout_check_first_row(const Table *table) {
  const Row *first = table->data.items;
  size_t cells = 0, whole = 0, ascending = 0;
  for (const Row *row = first + 1; row < first + table->data.count; row++) {
    EACH (column, row->cells) {
      cells++;
      whole += !strpbrk(row->cells.items[column], ".,eE");
    }
    ascending += ascends(row);
  }
  // An array that pandas writes is all of one type. Data that start 0,1 mostly go on with 1.
  bool is_from_pandas = cells > 0 && counts_columns(first, 0) &&
                        (whole == 0 || (whole == cells && first->width > 1 &&
                                        !text_equals(row_cell(first + 1, 0), "1")));
  bool is_scale =
      kind_at(first, 0) == CELL_WORD && ascends(first) && ascending + 1 < table->data.count;
  // Files for C and Fortran often start with their number of rows, and then perhaps of columns.
  bool is_size =
      whole < cells && table->data.count > 2 &&
      column_number(row_cell(first, 0)) + 1 == table->data.count &&
      (first->width == 1 || (first->width == 2 && column_number(row_cell(first, 1)) == 2));
  return !(is_from_pandas || is_scale || is_size) ||
         table_error(table, first,
                     "this row could be a header or data; put # before it, or a header above it");
}
