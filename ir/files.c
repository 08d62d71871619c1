#include "ir/files.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "diagnostics/message.h"
#include "ir/strings.h"

char *read_file(Arena *arena, const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    return NULL;
  }
  char *bytes = NULL;
  size_t count = 0;
  FILE *stream = require_memory(open_memstream(&bytes, &count));
  char chunk[BUFSIZ];
  while (!feof(file) && !ferror(file)) {
    fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, file), stream);
  }
  int problem = ferror(file) ? errno : 0;
  fclose(file);
  fclose(stream);
  char *copy = memcpy(arena_allocate(arena, count + 1), require_memory(bytes), count);
  free(bytes);
  if (size) {
    *size = count;
  }
  errno = problem;
  return problem ? NULL : copy;
}

bool file_starts_with(const char *path, const char *prefix) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    return false;
  }
  char start[PATH_MAX] = {0};
  fread(start, 1, sizeof start - 1, file);
  fclose(file);
  return starts_with(start, prefix);
}

bool path_is_same_file(const char *left, const char *right) {
  struct stat first, second;
  return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}
