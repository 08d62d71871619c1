#include "tool/driver/installation.h"

#include <unistd.h>

#include "tool/driver/path.h"

static bool exists(const char *path) {
  return access(path, R_OK) == 0;
}

Installation installation_find(Arena *arena) {
  // Where headers and libraries are, as seen from the program: in a build tree, and installed.
  static const char *const layouts[][2] = {{"gad-runtime/include", "gad-runtime"},
                                           {GADC_INSTALLED_HEADERS, GADC_INSTALLED_LIBRARIES}};
  const char *program = path_resolve(arena, "/proc/self/exe");
  for (size_t index = 0; program && index < sizeof layouts / sizeof *layouts; index++) {
    const char *folder = path_folder(arena, program);
    const char *headers = arena_format(arena, "%s/%s", folder, layouts[index][0]);
    const char *library = arena_format(arena, "%s/%s/libgad.a", folder, layouts[index][1]);
    if (exists(arena_format(arena, "%s/gad/gad.h", headers))) {
      return (Installation){path_resolve(arena, headers), exists(library) ? library : NULL};
    }
  }
  return (Installation){0};
}
