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

// Nothing can be escaped in an #include, so the name's own characters choose its brackets.
const char *include_line(Arena *arena, const EmitOptions *options, const char *route) {
  const char *name = arena_format(arena, "\"%s\"", route);
  if (strpbrk(route, "\"\r\n")) {
    const char *folder = real_path(arena, options->folder ? options->folder : ".");
    const char *path =
        *route == '/' || !folder ? route : arena_format(arena, "%s/%s", folder, route);
    name = arena_format(arena, "<%s>", path);
    if (strpbrk(path, ">\r\n") && options->unnameable) {
      *options->unnameable = route;
    }
  }
  // Trigraphs are read before lines are joined.
  Text line = {.arena = arena};
  text_add(&line, "#include ");
  for (; *name; name++) {
    text_add_bytes(&line, name, 1);
    text_add(&line, starts_with(name, "??") ? "\\\n" : "");
  }
  text_add(&line, "\n");
  return text_string(&line);
}

const char *header_include_line(Arena *arena, const EmitOptions *options, const char *header) {
  if (*header != '"') {
    return arena_format(arena, "#include %s\n", header);
  }
  const char *name = arena_format(arena, "%.*s", (int)strlen(header) - 2, header + 1);
  const char *file = real_path(arena, name);
  const char *folder = real_path(arena, options->folder ? options->folder : ".");
  return include_line(arena, options, file && folder ? path_route(arena, folder, file) : name);
}
