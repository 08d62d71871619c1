#include "tool/driver/path.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tool/emit/paths.h"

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
  const char *from = real_path(arena, folder);
  const char *to = resolve_folder(arena, path);
  return from && to ? path_route(arena, from, to) : path;
}
