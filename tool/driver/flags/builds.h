// Finds how each source file is built: from -p, the command line and the environment.
#ifndef GADC_TOOL_DRIVER_FLAGS_BUILDS_H
#define GADC_TOOL_DRIVER_FLAGS_BUILDS_H

#include "tool/driver/flags/compiler.h"
#include "tool/driver/options.h"
#include "tool/frontend/frontend.h"

typedef struct {
  SourceFlags reading;
  // Whether the compiler was asked with the build's whole command, so that its macros are certain.
  bool is_settled;
  // For --check and its like: the compiler, and the flags that go after it.
  StringList run_compiler, run_flags;
} Build;
typedef LIST(Build) BuildList;

typedef struct {
  BuildList *files; // For each file, every build of it whose flags differ.
  // The flags of all files at once, for an output that includes them all. Null if they are alike.
  Build *joint;
  StringList flag_files; // Where the flags were read from.
} Builds;

// `output` stands for a file that the build does not list. Reports errors.
Status builds_find(Arena *arena, const Options *options, const char *output, Builds *builds,
                   Diagnostics *diagnostics);

#endif
