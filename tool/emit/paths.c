#include "tool/emit/paths.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

#include "tool/emit/text.h"

const char *real_path(Arena *arena, const char *path) {
  return realpath(path, arena_allocate(arena, PATH_MAX));
}

const char *path_beside(Arena *arena, const char *path, const char *name) {
  const char *slash = strrchr(path, '/');
  return slash && *name != '/' ? arena_format(arena, "%.*s/%s", (int)(slash - path), path, name)
                               : name;
}

const char *path_route(Arena *arena, const char *folder, const char *file) {
  folder = arena_format(arena, "%s/", folder[1] ? folder : "");
  size_t shared = 0;
  for (size_t index = 0; folder[index] && folder[index] == file[index]; index++) {
    shared = folder[index] == '/' ? index + 1 : shared;
  }
  Text text = {.arena = arena};
  for (const char *at = folder + shared; *at; at++) {
    text_add(&text, *at == '/' ? "../" : "");
  }
  text_add(&text, file + shared);
  return text_string(&text);
}

const char *include_spelling(Arena *arena, const EmitOptions *options, const char *header) {
  if (*header != '"') {
    return header;
  }
  const char *name = arena_format(arena, "%.*s", (int)strlen(header) - 2, header + 1);
  const char *file = NULL;
  for (size_t index = 0; !file && index < options->sources.count; index++) {
    file = real_path(arena, path_beside(arena, options->sources.items[index], name));
  }
  file = file ? file : real_path(arena, name);
  // One that is not found here came through -I, as it will again.
  const char *folder = real_path(arena, options->folder ? options->folder : ".");
  return file && folder ? arena_format(arena, "\"%s\"", path_route(arena, folder, file)) : header;
}
