// Reads a compile_commands.json.
#ifndef GADC_TOOL_DRIVER_FLAGS_DATABASE_H
#define GADC_TOOL_DRIVER_FLAGS_DATABASE_H

#include "tool/driver/flags/command.h"

typedef struct {
  const char *folder, *file;
  StringList words;
} DatabaseEntry;

typedef struct {
  const char *path;
  LIST(DatabaseEntry) entries; // Those for the wanted files, whose paths are resolved.
} Database;

// `place` is the file, or its folder. False after reporting errors.
bool database_read(Arena *arena, const char *place, StringList wanted, Database *database,
                   Diagnostics *diagnostics);

#endif
