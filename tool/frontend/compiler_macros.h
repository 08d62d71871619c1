// Shows the user's files the macros of the build's compiler, and the C library those of Clang.
//
// A source that tests __GNUC__ or __OPTIMIZE__ must take the branch that it takes in its build. But
// under those macros the C library's headers use GCC's own extensions, or swap functions for inline
// wrappers. So each macro that the user's files name, and that Clang defines otherwise, is
// overridden; and each of the library's headers that they include is reached through one that puts
// Clang's definition back for a while. Most files name no such macro, and are parsed once.
#ifndef GADC_TOOL_FRONTEND_COMPILER_MACROS_H
#define GADC_TOOL_FRONTEND_COMPILER_MACROS_H

#include "tool/frontend/program.h"

// Zero-initialise one for each source file.
typedef struct {
  StringList names;    // Of the overridden macros.
  StringList flags;    // That override them.
  StringList restored; // Clang's own definitions of them.
  StringList headers;  // The library's, as the user's files name them.
} MacroOverrides;

// Learns from a parse with `arguments` what the next must override. False if there is nothing new.
bool find_overrides(Frontend *frontend, const char *path, CXTranslationUnit parsed,
                    StringList arguments, MacroOverrides *overrides);
// Returns `arguments` with the overrides, and adds the headers that they need to `files`.
StringList apply_overrides(Arena *arena, const MacroOverrides *overrides, StringList arguments,
                           UnsavedFiles *files);

#endif
