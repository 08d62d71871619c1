#include "tool/driver/run/table.h"

#include <ctype.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#include "tool/driver/text.h"

typedef struct {
  unsigned number;
  const char *text;
} Line;
typedef LIST(Line) LineList;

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

// A copy with plain minus signs and spaces, and without byte order marks.
static char *normalized(Arena *arena, const char *text) {
  static const char *const spellings[][2] = {
      {"\xE2\x88\x92", "-"}, {"\xC2\xA0", " "}, {"\xE2\x80\xAF", " "}, {"\xEF\xBB\xBF", ""},
      {"\xE2\x80\x8B", ""},  {"\r\n", "\n"},    {"\r", "\n"},          {"\x1A", ""}};
  char *copy = arena_allocate(arena, strlen(text) + 1), *next = copy;
  while (*text) {
    size_t index = 0, count = sizeof spellings / sizeof *spellings;
    while (index < count &&
           (*text != *spellings[index][0] || !starts_with(text, spellings[index][0]))) {
      index++;
    }
    if (index < count) {
      next = stpcpy(next, spellings[index][1]);
      text += strlen(spellings[index][0]);
    } else {
      *next++ = *text++;
    }
  }
  return copy;
}

static bool is_comment(const char *line) {
  static const char *const marks[] = {"#", "%", "//", "sep=", NULL};
  // What a spreadsheet leaves in a cell that it could not compute.
  static const char *const errors[] = {"#N/A",  "#DIV/0!", "#VALUE!", "#REF!",
                                       "#NUM!", "#NAME?",  "#NULL!",  NULL};
  return starts_with_any(line, marks) && !starts_with_any(line, errors);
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

static LineList split_lines(Arena *arena, char *text) {
  LineList lines = {0};
  for (unsigned number = 1; text; number++) {
    unsigned joined = is_comment(text) ? 0 : join_quoted_lines(text);
    const char *line = strsep(&text, "\n");
    const char *start = line + strspn(line, " \t");
    if (*start && !is_comment(start)) {
      APPEND(arena, lines, ((Line){number, line}));
    }
    number += joined;
  }
  return lines;
}

// The length of the cell at `text`.
static size_t cell_size(const char *text, char separator) {
  bool is_quoted = false;
  size_t size = 0;
  for (; text[size]; size++) {
    is_quoted ^= text[size] == '"';
    if (!is_quoted && (text[size] == separator || (separator == ' ' && text[size] == '\t'))) {
      break;
    }
  }
  return size;
}

// Whether it separates cells on half of the lines with digits, and so is no mere part of a title.
static bool is_separator(LineList lines, char separator) {
  size_t with_digits = 0, with_separator = 0;
  EACH (index, lines) {
    const char *text = lines.items[index].text;
    if (strpbrk(text, "0123456789")) {
      text += strspn(text, " \t");
      size_t size = cell_size(text, separator);
      with_digits++;
      with_separator +=
          text[size] && (separator != '\t' || text[size + strspn(text + size, " \t")]);
    }
  }
  return with_separator > 0 && 2 * with_separator >= with_digits;
}

// Whether some line is plain numbers with only spaces between two of them, as when typed by hand.
static bool has_spaced_numbers(LineList lines) {
  EACH (index, lines) {
    const char *text = lines.items[index].text;
    for (const char *space = text; (space = strchr(space, ' ')); space++) {
      if (space > text && isdigit((unsigned char)space[-1]) &&
          strspn(space + strspn(space, " "), "0123456789.+-") > 0 &&
          text[strspn(text, "0123456789.eE+- \t")] == '\0') {
        return true;
      }
    }
  }
  return false;
}

// A comma comes last, because beside any other it is part of a number.
static char choose_separator(LineList lines) {
  for (const char *separator = ";|\t,"; *separator; separator++) {
    if (is_separator(lines, *separator) && !(*separator == '\t' && has_spaced_numbers(lines))) {
      return *separator;
    }
  }
  return ' ';
}

static const char *clean_cell(Arena *arena, const char *text, size_t size) {
  const char *cell = text_trimmed(arena, text, size);
  size = strlen(cell);
  bool is_quoted = size >= 2 && strchr("\"'", cell[0]) && cell[size - 1] == cell[0];
  return is_quoted ? text_trimmed(arena, cell + 1, size - 2) : cell;
}

static StringList split_cells(Arena *arena, const char *text, char separator) {
  StringList cells = {0};
  while (*text) {
    size_t size = cell_size(text, separator);
    if (size > 0 || separator != ' ') {
      APPEND(arena, cells, clean_cell(arena, text, size));
    }
    text += size + (text[size] != '\0');
  }
  while (cells.count > 0 && *cells.items[cells.count - 1] == '\0') {
    cells.count--;
  }
  return cells;
}

const char *table_parse(Arena *arena, const char *bytes, size_t size, Table *table) {
  if (starts_with(bytes, "\xFF\xFE") || starts_with(bytes, "\xFE\xFF")) {
    bytes = from_utf16(arena, bytes, &size);
  }
  if (!bytes || strlen(bytes) != size) {
    return "it is not text; save it as CSV";
  }
  LineList lines = split_lines(arena, normalized(arena, bytes));
  *table = (Table){.separator = choose_separator(lines)};
  EACH (index, lines) {
    const char *text = lines.items[index].text;
    if (text[strspn(text, " \t,;|")] == '\0') {
      continue;
    }
    Row row = {lines.items[index].number, split_cells(arena, text, table->separator)};
    if (row.cells.count > 0) {
      APPEND(arena, table->rows, row);
    }
  }
  return NULL;
}
