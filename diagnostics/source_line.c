#include "diagnostics/source_line.h"

#include <string.h>

static const char *end_of_line(const char *text, const char *end) {
  while (text < end && *text != '\n' && *text != '\r') {
    text++;
  }
  return text;
}

bool source_line_find(Location location, SourceLine *line) {
  if (!location.file || !location.file->text || location.line == 0) {
    return false;
  }
  const char *start = location.file->text;
  const char *file_end = start + location.file->size;
  for (unsigned number = 1; number < location.line; number++) {
    start = end_of_line(start, file_end);
    if (start == file_end) {
      return false;
    }
    start += start[0] == '\r' && start + 1 < file_end && start[1] == '\n' ? 2 : 1;
  }
  const char *end = end_of_line(start, file_end);
  size_t offset = location.column > 0 ? location.column - 1 : 0;
  const char *caret = offset < (size_t)(end - start) ? start + offset : end;

  // Columns count the mark's bytes, but editors do not show it.
  if (location.line == 1 && end - start >= 3 && memcmp(start, "\xEF\xBB\xBF", 3) == 0) {
    start += 3;
  }
  *line = (SourceLine){start, caret < start ? start : caret, end};
  return true;
}
