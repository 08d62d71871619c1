// File names, for the #include lines of generated files.
#ifndef GADC_TOOL_EMIT_PATHS_H
#define GADC_TOOL_EMIT_PATHS_H

#include "tool/emit/emit.h"

// Absolute, with links followed; null if there is no such file.
const char *real_path(Arena *arena, const char *path);
// The file that `name` means in a quoted #include of the file `path`.
const char *path_beside(Arena *arena, const char *path, const char *name);
// How to reach `file` from `folder`. Both are real paths.
const char *path_route(Arena *arena, const char *folder, const char *file);
// The line with which the output includes the file at `route` from its folder.
const char *include_line(Arena *arena, const EmitOptions *options, const char *route);
// The same for `header`, which has its <> or "", and starts at the current folder.
const char *header_include_line(Arena *arena, const EmitOptions *options, const char *header);

#endif
