#include "tool/driver/path.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "tool/driver/text.h"

const char *path_folder(Arena *arena, const char *path) {
  const char *slash = strrchr(path, '/');
  if (!slash) {
    return ".";
  }
  return slash == path ? "/" : arena_format(arena, "%.*s", (int)(slash - path), path);
}

const char *path_extension(const char *path) {
  const char *name = path_file_name(path);
  const char *dot = strrchr(name, '.');
  return dot && dot != name ? dot : name + strlen(name);
}

const char *path_with_suffix(Arena *arena, const char *path, const char *suffix) {
  return arena_format(arena, "%.*s%s", (int)(path_extension(path) - path), path, suffix);
}

// The same, but a link to a file stays a link: includes are looked up beside it.
static const char *resolve_folder(Arena *arena, const char *path) {
  char folder[PATH_MAX];
  if (!realpath(path_folder(arena, path), folder)) {
    return NULL;
  }
  return arena_format(arena, "%s/%s", folder[1] ? folder : "", path_file_name(path));
}

const char *path_resolve(Arena *arena, const char *path) {
  char resolved[PATH_MAX];
  return realpath(path, resolved) ? arena_format(arena, "%s", resolved)
                                  : resolve_folder(arena, path);
}

const char *path_relative(Arena *arena, const char *folder, const char *path) {
  const char *from = resolve_folder(arena, arena_format(arena, "%s/", folder));
  const char *to = resolve_folder(arena, path);
  if (!from || !to) {
    return path;
  }
  size_t shared = 0;
  for (size_t index = 0; from[index] && from[index] == to[index]; index++) {
    shared = from[index] == '/' ? index + 1 : shared;
  }
  const char *relative = to + shared;
  for (const char *rest = strchr(from + shared, '/'); rest; rest = strchr(rest + 1, '/')) {
    relative = arena_format(arena, "../%s", relative);
  }
  return relative;
}

bool path_is_same_file(const char *left, const char *right) {
  struct stat first, second;
  return stat(left, &first) == 0 && stat(right, &second) == 0 && first.st_dev == second.st_dev &&
         first.st_ino == second.st_ino;
}

char *read_file(Arena *arena, const char *path, size_t *size) {
  FILE *file = fopen(path, "rb");
  if (!file) {
    return NULL;
  }
  StringStream text;
  FILE *stream = string_stream_open(&text);
  char chunk[BUFSIZ];
  while (!feof(file) && !ferror(file)) {
    fwrite(chunk, 1, fread(chunk, 1, sizeof chunk, file), stream);
  }
  int problem = ferror(file) ? errno : 0;
  fclose(file);
  char *bytes = string_stream_close(arena, &text);
  if (size) {
    *size = text.size;
  }
  errno = problem;
  return problem ? NULL : bytes;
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
