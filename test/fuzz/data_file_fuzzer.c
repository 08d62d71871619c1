// The input's first line names a column, and the rest is a data file.
#include <math.h>
#include <sys/mman.h>
#include <unistd.h>

#include "test/fuzz/harness.h"
#include "tool/run/input/data_file.h"

static void check_numbers(const Assignment *count, const Assignment *numbers, bool is_column) {
  size_t rows = (size_t)count->value.real, size = numbers->value.list.count;
  require(rows > 0 && (is_column ? size == rows : size >= rows), "every row gives its numbers");
  unsigned line = 0;
  EACH (index, numbers->value.list) {
    const Literal *number = &numbers->value.list.items[index];
    require(number->kind == LITERAL_NUMBER && !isnan(number->real), "every value is a number");
    require(number->line >= line + is_column && number->line > 0, "the lines are in order");
    line = number->line;
  }
}

static void read_as(int file, const uint8_t *column, size_t size) {
  Arena arena = {0};
  Diagnostics *diagnostics = diagnostics_create();
  const char *path = arena_format(&arena, "/proc/self/fd/%d", file);
  const char *use =
      column ? arena_format(&arena, "%s:%s", path, as_text(&arena, column, size)) : path;
  Assignment uses[] = {
      {.path = "n", .value = {.kind = LITERAL_FILE, .counts_rows = true, .text = path}},
      {.path = "x", .value = {.kind = LITERAL_FILE, .text = use}}};
  bool is_read = data_files_read(&arena, (AssignmentList){uses, 2, 2}, diagnostics);
  if (is_read) {
    check_numbers(&uses[0], &uses[1], column);
  }
  finish(is_read, &arena, diagnostics);
}

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
  const uint8_t *end = memchr(bytes, '\n', size);
  if (!end) {
    return -1;
  }
  size_t name_size = (size_t)(end - bytes), file_size = size - name_size - 1;
  int file = memfd_create("data", 0);
  require(write(file, end + 1, file_size) == (ssize_t)file_size, "the file can be written");
  read_as(file, NULL, 0);
  read_as(file, bytes, name_size);
  close(file);
  return 0;
}
