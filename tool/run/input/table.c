#include "tool/run/input/table.h"

#include <ctype.h>
#include <iconv.h>
#include <stdint.h>
#include <string.h>

#include "tool/driver/text.h"

// A comma comes late, because beside the others it is part of a number.
static const char separators[] = ";|\t, ";
enum { SEPARATOR_COUNT = sizeof separators - 1, TAB = 2, SPACE = 4 };
// A sample of the rows votes on the separator. Numbers alone count most, and what may be prose
// least.
enum { VOTING_ROWS = 200, PLAIN_VOTES = 100, LABELLED_VOTES = 10, PROSE_VOTES = 1 };

Location data_file_location(Arena *arena, const char *path, unsigned line) {
  SourceFile *file = NEW(arena, SourceFile);
  file->path = path;
  return (Location){.file = file, .line = line};
}

bool table_error(const Table *table, const Row *row, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  const char *message = arena_format_list(table->arena, format, arguments);
  va_end(arguments);
  Location location = table->file;
  location.line = row->line;
  report_error(table->diagnostics, 0, location, "%s", message);
  return false;
}

// Spreadsheets save "Unicode text" this way.
static const char *from_utf16(Arena *arena, const char *bytes, size_t *size) {
  iconv_t converter = iconv_open("UTF-8", "UTF-16");
  if ((intptr_t)converter == -1) {
    return NULL;
  }
  size_t room = 2 * *size;
  char *text = arena_allocate(arena, room + 1), *next = text, *input = (char *)bytes;
  bool is_converted = iconv(converter, &input, size, &next, &room) != (size_t)-1;
  iconv_close(converter);
  *size = (size_t)(next - text);
  return is_converted ? text : NULL;
}

// A copy with plain minus signs, apostrophes, spaces and line ends, and nothing invisible.
static char *normalized(Arena *arena, const char *text) {
  static const char *const spellings[][2] = {{"\u2212", "-"}, {"\u2013", "-"}, {"\u2019", "'"},
                                             {"\u00A0", " "}, {"\u202F", " "}, {"\u2009", " "},
                                             {"\uFEFF", ""},  {"\u200B", ""},  {"\r\n", "\n"},
                                             {"\r", "\n"},    {"\x1A", ""}};
  char *copy = arena_allocate(arena, strlen(text) + 1), *next = copy;
  while (*text) {
    size_t index = 0,
           count = isprint((unsigned char)*text) ? 0 : sizeof spellings / sizeof *spellings;
    while (index < count && !starts_with(text, spellings[index][0])) {
      index++;
    }
    if (index == count) {
      *next++ = *text++;
      continue;
    }
    text += strlen(spellings[index][0]);
    // These spaces set off thousands, and must not part the number.
    bool is_grouping = *spellings[index][1] == ' ' && next > copy &&
                       isdigit((unsigned char)next[-1]) && strspn(text, "0123456789") == 3;
    next = stpcpy(next, is_grouping ? "'" : spellings[index][1]);
  }
  return copy;
}

// The length of the mark that makes this line a comment, or 0.
static size_t comment_mark(const char *line) {
  const char *start = line + strspn(line, " \t");
  size_t size = starts_with(start, "//") ? strspn(start, "/") : strspn(start, "#%");
  return size > 0 && !starts_with_spreadsheet_error(start) ? (size_t)(start - line) + size : 0;
}

// Cuts off a remark after the numbers, as in `1.5 2 # repeated`.
static void cut_remark(char *line) {
  char *mark = line + strcspn(line, "#\""), *end = mark;
  while (end > line && end[-1] == ' ') {
    end--;
  }
  if (starts_with(mark, "# ") && end < mark && end > line && isdigit((unsigned char)end[-1])) {
    *end = '\0';
  }
}

// Whether a quoted cell that began at `quote` ends at `close`, as a spreadsheet would write it.
static bool is_quoted_cell(const char *line, const char *quote, const char *close) {
  return (quote == line || strchr(",;|\t", quote[-1])) && close && strchr(",;|\t\n", close[1]);
}

// Turns the line breaks in the first row's quoted cells into spaces, and returns how many.
static unsigned join_quoted_lines(char *line) {
  unsigned count = 0;
  for (char *quote = line; *(quote += strcspn(quote, "\"\n")) == '"'; quote++) {
    char *close = strchr(quote + 1, '"');
    while (close && close[1] == '"') {
      close = strchr(close + 2, '"');
    }
    for (bool is_cell = is_quoted_cell(line, quote, close); is_cell && quote < close; quote++) {
      count += *quote == '\n';
      *quote = (char)(*quote == '\n' ? ' ' : *quote);
    }
  }
  return count;
}

static void split_lines(Table *table, char *text) {
  for (unsigned number = 1; text; number++) {
    size_t mark = comment_mark(text);
    unsigned joined = mark ? 0 : join_quoted_lines(text);
    char *line = strsep(&text, "\n") + mark;
    cut_remark(line);
    if (starts_with(line, "sep=") && strlen(line) == 5) { // Excel's way to state it.
      table->separator = line[4];
    } else if (text_equals(line, "decimal=.") || text_equals(line, "decimal=,")) {
      table->mark = line[8];
    } else if (line[strspn(line, separators)]) {
      APPEND(table->arena, table->rows,
             ((Row){.line = number, .is_comment = mark, .mark_size = mark, .text = line}));
    }
    number += joined;
  }
}

// The length of the cell at `text`. Only a quote that opens it protects separators: 5" is inches.
static size_t cell_size(const char *text, char separator) {
  bool has_quotes = text[separator == ' ' ? 0 : strspn(text, " ")] == '"', is_quoted = false;
  size_t size = 0;
  for (; text[size]; size++) {
    is_quoted ^= has_quotes && text[size] == '"';
    if (!is_quoted && (text[size] == separator || (separator == ' ' && text[size] == '\t'))) {
      break;
    }
  }
  return size;
}

static const char *clean_cell(Arena *arena, const char *text, size_t size) {
  const char *cell = text_trimmed(arena, text, size);
  size = strlen(cell);
  bool is_quoted = size >= 2 && strchr("\"'", cell[0]) && cell[size - 1] == cell[0];
  return is_quoted ? text_trimmed(arena, cell + 1, size - 2) : cell;
}

void row_split(Arena *arena, Row *row, char separator) {
  StringList cells = {0};
  for (const char *text = row->text;; text++) {
    size_t size = cell_size(text, separator);
    if (size > 0 || separator != ' ') {
      APPEND(arena, cells, clean_cell(arena, text, size));
    }
    text += size;
    if (*text == '\0') {
      break;
    }
  }
  row->width = cells.count;
  while (cells.count > 0 && *cells.items[cells.count - 1] == '\0') {
    cells.count--;
  }
  row->cells = cells;
}

const char *row_cell(const Row *row, size_t column) {
  return column < row->cells.count ? row->cells.items[column] : "";
}

bool row_has(const Row *row, unsigned kinds) {
  EACH (index, row->cells) {
    if (cell_kind(row->cells.items[index]) & kinds) {
      return true;
    }
  }
  return false;
}

size_t spaced_decimal_commas(Arena *arena, Row row) {
  row_split(arena, &row, ' ');
  size_t count = 0;
  for (size_t index = 0; row.cells.count > 1 && index < row.cells.count; index++) {
    count +=
        strchr(row.cells.items[index], ',') && cell_kind(row.cells.items[index]) == CELL_NUMBER;
  }
  return count;
}

static size_t characters_in_numbers(const Row *row) {
  size_t count = 0;
  EACH (index, row->cells) {
    count +=
        cell_kind(row->cells.items[index]) == CELL_NUMBER ? strlen(row->cells.items[index]) : 0;
  }
  return count;
}

// A row is for the first separator that leaves nothing but numbers, or else for the one that puts
// most of it into numbers. Spaces are the last resort.
static void vote(Arena *arena, const char *text, size_t votes[], size_t plain_votes[]) {
  Row row = {.text = text_trimmed(arena, text, strlen(text))};
  size_t best = SPACE, most = 0;
  for (size_t index = 0; index < SEPARATOR_COUNT; index++) {
    row_split(arena, &row, separators[index]);
    size_t characters = row.width < 2 ? 0 : characters_in_numbers(&row);
    if (characters == 0 || (separators[index] == ',' && spaced_decimal_commas(arena, row) > 1)) {
      continue;
    }
    if (!row_has(&row, CELL_WORD | CELL_FIGURES)) {
      plain_votes[index] += PLAIN_VOTES;
      return;
    }
    if (characters > most && (index != SPACE || most == 0)) {
      best = index;
      most = characters;
    }
  }
  if (most > 0) {
    votes[best] += best == SPACE ? PROSE_VOTES : LABELLED_VOTES;
  }
}

static char choose_separator(RowList rows) {
  Arena scratch = {0};
  size_t votes[SEPARATOR_COUNT] = {0}, plain_votes[SEPARATOR_COUNT] = {0};
  for (size_t index = 0; index < rows.count; index += 1 + rows.count / VOTING_ROWS) {
    if (!rows.items[index].is_comment) {
      vote(&scratch, rows.items[index].text, votes, plain_votes);
    }
  }
  arena_release(&scratch);
  size_t best = SPACE, most = 0;
  for (size_t index = 0; index < SEPARATOR_COUNT; index++) {
    if (votes[index] + plain_votes[index] > most) {
      best = index;
      most = votes[index] + plain_votes[index];
    }
  }
  // Tabs beside spaces were typed by hand, and are only white space.
  return separators[best == TAB && plain_votes[SPACE] > 0 ? SPACE : best];
}

const char *table_parse(Table *table, const char *bytes, size_t size) {
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
    bytes = from_utf16(table->arena, bytes, &size);
  }
  if (!bytes || strlen(bytes) != size) {
    return "it is not text; save it as CSV in UTF-8";
  }
  split_lines(table, normalized(table->arena, bytes));
  if (!table->separator) {
    table->separator = choose_separator(table->rows);
  }
  size_t kept = 0;
  EACH (index, table->rows) {
    Row row = table->rows.items[index];
    row_split(table->arena, &row, table->separator);
    // In a lone column, this is how pandas keeps a missing value from being an empty line.
    if (text_equals(row.text, "\"\"") && kept > 0 && table->rows.items[kept - 1].width == 1) {
      APPEND(table->arena, row.cells, row.text);
    }
    if (row.cells.count > 0) {
      table->rows.items[kept++] = row;
    }
  }
  table->rows.count = kept;
  return kept > 0 ? NULL : "it holds no numbers";
}
