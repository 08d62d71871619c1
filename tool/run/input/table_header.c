#include "tool/run/input/table_header.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "tool/driver/text.h"

// From the closest to the loosest. Case outranks a unit, so that `t` is `t (s)` rather than `T`.
typedef enum { MATCH_EXACT, MATCH_WITHOUT_UNIT, MATCH_ANY_CASE, MATCH_LOOSE, MATCH_NONE } Match;

static Match match(const char *heading, const char *name) {
  size_t size = strlen(name);
  if (size == 0 || strncasecmp(heading, name, size) != 0) {
    return MATCH_NONE;
  }
  const char *unit = heading + size + strspn(heading + size, " ");
  bool has_case = strncmp(heading, name, size) == 0;
  if (*unit == '\0') {
    return has_case ? MATCH_EXACT : MATCH_ANY_CASE;
  }
  // Without a space, sin(x) is not sin in units of x.
  if (*unit == '[' || (unit > heading + size && strchr("(/", *unit))) {
    return has_case ? MATCH_WITHOUT_UNIT : MATCH_LOOSE;
  }
  return MATCH_NONE;
}

size_t column_number(const char *name) {
  return name[strspn(name, "0123456789")] == '\0' ? strtoul(name, NULL, 10) : 0;
}

static bool is_quoted(const Row *row) {
  return row->text[strspn(row->text, " \t")] == '"';
}

// Splits at spaces, but keeps a unit with its heading: `time (s)`, `speed [m / s]`, `mass / kg`.
static Row split_words(Arena *arena, Row row) {
  row_split(arena, &row, ' ');
  if (is_quoted(&row)) {
    return row;
  }
  StringList headings = {0}, words = {0};
  int depth = 0;
  EACH (index, row.cells) {
    const char *word = row.cells.items[index];
    if (index > 0 && depth <= 0 && strspn(word, "([/") == 0 &&
        !text_equals(row.cells.items[index - 1], "/")) {
      APPEND(arena, headings, list_join(arena, words, " "));
      words.count = 0;
    }
    APPEND(arena, words, word);
    depth += (strpbrk(word, "([") != NULL) - (strpbrk(word, ")]") != NULL);
  }
  APPEND(arena, headings, list_join(arena, words, " "));
  row.cells = headings;
  row.width = headings.count;
  return row;
}

// Splits at tabs and runs of spaces, as in `sample mass   temperature`.
static Row split_at_gaps(Arena *arena, Row row) {
  row.cells = (StringList){0};
  for (const char *text = row.text; *(text += strspn(text, " \t"));) {
    size_t size = 0;
    while (text[size] && text[size] != '\t' && !starts_with(text + size, "  ")) {
      size++;
    }
    APPEND(arena, row.cells, text_trimmed(arena, text, size));
    text += size;
  }
  row.width = row.cells.count;
  return row;
}

// Splits a header that need not use the data's separator into `count` headings.
static bool split_freely(Arena *arena, Row *row, size_t count) {
  Row with_commas = *row;
  row_split(arena, &with_commas, ',');
  Row ways[] = {with_commas, split_words(arena, *row), split_at_gaps(arena, *row)};
  for (size_t index = 0; index < sizeof ways / sizeof *ways; index++) {
    if (ways[index].cells.count == count) {
      *row = ways[index];
      return true;
    }
  }
  return false;
}

// Whether the header only lacks a heading for row names. R's write.table quotes both. A printed
// data frame leaves a blank above the names, and ends each heading where its column ends.
static bool omits_row_names(const Table *table, const Row *row) {
  const Row *first = table->data.items;
  bool is_printed =
      table->separator == ' ' && !row->is_comment &&
      strspn(row->text, " ") > strspn(first->text, " ") + strlen(row_cell(first, 0)) &&
      strlen(row->text) == strlen(first->text);
  return row->width + 1 == first->cells.count &&
         (is_printed || (is_quoted(row) && is_quoted(first)));
}

// Makes the row's cells the headings of the columns, if they line up. `widest` is of the data.
static bool line_up(const Table *table, Row *row, size_t widest) {
  const Row *first = table->data.items;
  if (omits_row_names(table, row)) {
    StringList cells = {0};
    for (size_t column = 0; column <= row->cells.count; column++) {
      APPEND(table->arena, cells, column == 0 ? "" : row->cells.items[column - 1]);
    }
    row->cells = cells;
    row->width++;
    return true;
  }
  // Instruments announce a last column of comments, and then write none.
  const char *spare = row_cell(row, widest);
  widest += strncasecmp(spare, "comment", 7) == 0 || strncasecmp(spare, "note", 4) == 0;
  if (table->separator != ' ' && row->width >= first->cells.count && row->cells.count <= widest) {
    return true;
  }
  if (table->separator != ' ' && !row->is_comment) {
    return false;
  }
  // A label may stand before the headings, as in `Data:  y  x`.
  const char *start = row->text + strspn(row->text, " \t"), *colon = start + strcspn(start, ": \t");
  Row rest = {.line = row->line, .is_comment = row->is_comment, .text = colon + (*colon != '\0')};
  if (*colon == ':' && !strchr(rest.text, ':') &&
      split_freely(table->arena, &rest, first->cells.count)) {
    *row = rest;
    return true;
  }
  return split_freely(table->arena, row, first->cells.count);
}

bool row_holds_heading(const Table *table, const Row *row, const char *name) {
  Row ways[] = {*row, table->separator == ' ' ? split_at_gaps(table->arena, *row) : *row};
  for (size_t way = 0; way < sizeof ways / sizeof *ways; way++) {
    EACH (index, ways[way].cells) {
      if (match(ways[way].cells.items[index], name) != MATCH_NONE) {
        return true;
      }
    }
  }
  return false;
}

Header header_find(const Table *table) {
  size_t widest = 0;
  EACH (index, table->data) {
    widest = table->data.items[index].width > widest ? table->data.items[index].width : widest;
  }
  Header header = {0};
  bool has_plain_row = false;
  for (size_t index = table->rows.count; index-- > 0;) {
    Row row = table->rows.items[index];
    const Row *below = header.rows.count > 0 ? &header.rows.items[header.rows.count - 1] : NULL;
    bool is_nearest = index + 1 == table->rows.count && !row.is_comment;
    // Numbers are headings only just above the data. Elsewhere they are settings, or old rows.
    bool fits = line_up(table, &row, widest) && (is_nearest || !row_has(&row, CELL_NUMBER));
    bool adjoins = !below || (below->line == row.line + 1 && row.cells.count >= below->cells.count);
    if (has_plain_row && (row.is_comment || !fits || !adjoins)) {
      break;
    }
    if (fits && (adjoins || !row.is_comment)) {
      APPEND(table->arena, header.rows, row);
      has_plain_row |= !row.is_comment;
    } else if (!below) {
      APPEND(table->arena, header.misfits, table->rows.items[index]);
    }
  }
  return header;
}

bool header_has_row_names(const Header *header, size_t first_column) {
  bool names_next = false;
  EACH (index, header->rows) {
    if (*row_cell(&header->rows.items[index], first_column)) {
      return false;
    }
    names_next |= *row_cell(&header->rows.items[index], first_column + 1) != '\0';
  }
  return names_next;
}

static bool report_unknown(const Table *table, const Header *header, const char *name) {
  if (header->rows.count == 0) {
    return table_error(table, table->data.items,
                       "no column is named '%s', as no header above this row has a heading for "
                       "each column; give the column's number from 1",
                       name);
  }
  StringList headings = {0};
  for (size_t index = header->rows.count; index-- > 0;) {
    EACH (column, header->rows.items[index].cells) {
      const char *heading = header->rows.items[index].cells.items[column];
      if (*heading) {
        APPEND(table->arena, headings, heading);
      }
    }
  }
  table_error(table, &header->rows.items[header->rows.count - 1],
              "no column is named '%s'; give one of %.400s, or its number from 1", name,
              list_join(table->arena, headings, ", "));
  for (; *name; name++) {
    if ((unsigned char)*name >= 0x80) {
      report_note(table->diagnostics, (Location){0},
                  "headings are compared as UTF-8; save the file in that encoding");
      break;
    }
  }
  return false;
}

// The closest matches of a name: the first, and one in another column that is as close.
typedef struct {
  Match match;
  const Row *row, *rival_row;
  size_t column, rival_column;
} Search;

static Search search(const Header *header, const char *name) {
  Search best = {.match = MATCH_NONE};
  EACH (index, header->rows) {
    const Row *row = &header->rows.items[index];
    EACH (column, row->cells) {
      // In `% yield`, the sign was taken for the mark of a comment.
      size_t mark = row->is_comment && column == 0 ? strspn(name, "#% ") : 0;
      Match found = match(row->cells.items[column], name + mark);
      // However well a unit matches, it does not outrank a name above it.
      bool outranks = best.row && best.row != row && found != MATCH_NONE;
      if (found < best.match) {
        best = (Search){.match = found, .row = row, .column = column};
      } else if (best.row && (found == best.match || outranks) && column != best.column) {
        best.rival_row = row;
        best.rival_column = column;
      }
    }
  }
  return best;
}

bool header_find_column(const Table *table, const Header *header, const char *name,
                        size_t *column) {
  Search best = search(header, name);
  size_t number = column_number(name), count = table->data.items->cells.count;
  // A comment beside a header that names the column only speaks of it.
  for (size_t index = 0; number == 0 && index < header->misfits.count; index++) {
    const Row *row = &header->misfits.items[index];
    if (row_holds_heading(table, row, name) &&
        !(row->is_comment && best.row && !best.row->is_comment)) {
      return table_error(
          table, row,
          "these headings do not line up with the %zu columns of line %u, so '%s' "
          "is unclear; give each column one heading%s, or give the column's number%s",
          count, table->data.items->line, name, row->width + 1 == count ? " (row names too)" : "",
          table->separator == ',' && row->width < count ? DECIMAL_COMMA_ADVICE : "");
    }
  }
  if (best.row && best.rival_row) {
    return table_error(
        table, best.row,
        "'%s' could be column %zu, '%.40s', or column %zu, '%.40s'; give the column's number", name,
        best.column + 1, row_cell(best.row, best.column), best.rival_column + 1,
        row_cell(best.rival_row, best.rival_column));
  }
  if (best.row && number > 0 && number <= count && number != best.column + 1) {
    return table_error(
        table, best.row,
        "'%s' could be column %zu, or the heading of column %zu; start the headings with a letter",
        name, number, best.column + 1);
  }
  *column = best.row ? best.column : number - 1;
  return best.row || number > 0 || report_unknown(table, header, name);
}
