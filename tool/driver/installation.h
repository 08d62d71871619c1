// Finds the runtime that belongs to this gadc, in a build tree or an install that may have moved.
#ifndef GADC_TOOL_DRIVER_INSTALLATION_H
#define GADC_TOOL_DRIVER_INSTALLATION_H

#include "ir/arena.h"

// Each is null if it is missing.
typedef struct {
  const char *include_folder;
  const char *static_library;
} Installation;

Installation installation_find(Arena *arena);

#endif
