#include "tool/run/input/table_cell.h"

#include <ctype.h>
#include <math.h>
#include <string.h>
#include <strings.h>

#include "tool/driver/text.h"

enum { LONGEST_NUMBER = 400 };
static const char digits[] = "0123456789";

// Copies the sign and the digits before the decimal mark, as 1234567 from 1,234,567 or 1 234 567.
// Returns the rest of the cell.
static const char *copy_whole_part(const char *cell, char other_mark, char **copy) {
  size_t sign = *cell == '-' || *cell == '+', size = strspn(cell + sign, digits);
  const char *rest = cell + sign + size;
  *copy = mempcpy(*copy, cell, sign + size);
  char grouping = *rest;
  if (size >= 1 && size <= 3 && cell[sign] != '0' &&
      (grouping == other_mark || grouping == ' ' || grouping == '\'')) {
    for (; *rest == grouping && strspn(rest + 1, digits) == 3; rest += 4) {
      *copy = mempcpy(*copy, rest + 1, 3);
    }
  }
  return rest;
}

bool cell_number(const char *cell, char mark, Literal *number) {
  if (strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0) {
    return number_parse(tolower((unsigned char)*cell) == 't' ? "1" : "0", number);
  }
  if (strlen(cell) >= LONGEST_NUMBER) {
    return false;
  }
  char plain[LONGEST_NUMBER + 1], *next = plain, other_mark = mark == '.' ? ',' : '.';
  const char *rest = copy_whole_part(cell, other_mark, &next);
  bool is_grouped = next - plain != rest - cell, is_hexadecimal = strpbrk(rest, "xX");
  if (strchr(rest, other_mark) || text_equals(rest, ",") ||
      (is_grouped && *rest && *rest != mark)) {
    return false;
  }
  size_t decimals = *rest == '.' && rest - cell <= 2 ? strspn(rest + 1, digits) : 0;
  // Fortran leaves out the letter of an exponent with three digits, as in 0.1234-100.
  const char *exponent = decimals >= 3 ? rest + 1 + decimals : "";
  for (; *rest; rest++) {
    if (rest == exponent && strchr("+-", *rest) && strlen(rest) == 4) {
      *next++ = 'e';
    }
    bool is_fortran_exponent = (*rest == 'D' || *rest == 'd') && !is_hexadecimal;
    *next++ = (char)(is_fortran_exponent ? 'e' : *rest == ',' ? '.' : *rest);
  }
  *next = '\0';
  return number_parse(plain, number) && !isnan(number->real);
}

bool starts_with_spreadsheet_error(const char *text) {
  // Each language has its own words, in capitals. All but #N/A and its like end in ! or ?.
  size_t size = *text == '#' ? strspn(text + 1, "ABCDEFGHIJKLMNOPQRSTUVWXYZ/0\u00A1\u00BF") : 0;
  return (size >= 3 && (text[size + 1] == '!' || text[size + 1] == '?')) ||
         (size == 3 && starts_with(text, "#N/")) || (size == 2 && starts_with(text, "#NV"));
}

static bool is_missing(const char *cell) {
  static const char *const words[] = {"nan",  "-nan",    "n/a",   "n.a.",     "n.d.",    "null",
                                      "none", "missing", "error", "overflow", "unknown", "<na>",
                                      "-",    "--",      "?",     "\"\"",     ".",       NULL};
  for (const char *const *word = words; *word; word++) {
    if (strcasecmp(cell, *word) == 0) {
      return true;
    }
  }
  // Na is sodium. Fortran fills a field with stars when the number does not fit.
  return text_equals(cell, "NA") || starts_with_spreadsheet_error(cell) ||
         cell[strspn(cell, "*")] == '\0';
}

static bool is_figures(const char *cell) {
  const char *start = cell + strspn(cell, "+-.,<>=~($'\" £€");
  size_t letters = 0;
  for (const char *next = start + strspn(start, digits); isalpha((unsigned char)*next); next++) {
    letters++;
  }
  // A unit after a number is short, so 2theta is a heading.
  bool is_heading = letters >= 4 || strcasestr(cell, "theta") || strstr(cell, "θ");
  bool has_letters_for_digits =
      cell[strspn(cell, "0123456789+-.,OolI")] == '\0' && strpbrk(cell, ".,");
  bool has_wide_digit = strncmp(start, "\uFF10", 3) >= 0 && strncmp(start, "\uFF19", 3) <= 0;
  return (isdigit((unsigned char)*start) && !is_heading) || has_letters_for_digits ||
         has_wide_digit;
}

CellKind cell_kind(const char *cell) {
  Literal number;
  if (*cell == '\0') {
    return CELL_EMPTY;
  }
  if (cell_number(cell, '.', &number) || cell_number(cell, ',', &number)) {
    return CELL_NUMBER;
  }
  if (is_missing(cell)) {
    return CELL_MISSING;
  }
  return is_figures(cell) ? CELL_FIGURES : CELL_WORD;
}
