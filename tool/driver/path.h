// File names.
#ifndef GADC_TOOL_DRIVER_PATH_H
#define GADC_TOOL_DRIVER_PATH_H

#include <stdbool.h>

#include "ir/arena.h"
#include "ir/files.h"
#include "ir/strings.h"

const char *path_folder(Arena *arena, const char *path); // "." if it names none.
const char *path_extension(const char *path);            // With its dot; "" if it has none.
const char *path_with_suffix(Arena *arena, const char *path, const char *suffix); // For its own.

// Absolute, with links followed. Only its folder need exist; null if that does not.
const char *path_resolve(Arena *arena, const char *path);
// How to reach the file `path` from `folder`.
const char *path_relative(Arena *arena, const char *folder, const char *path);

#endif
