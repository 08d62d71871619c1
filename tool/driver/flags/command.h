// Reads a compiler's command line, as GCC and Clang spell it.
//
// Every flag is kept but those known to leave a program's meaning alone: warnings, debugging,
// linking, and whatever writes a file or prints. Each kept flag becomes one word, with its value
// joined on and its path resolved, however it was wrapped in -Wp, -Xclang or a response file.
#ifndef GADC_TOOL_DRIVER_FLAGS_COMMAND_H
#define GADC_TOOL_DRIVER_FLAGS_COMMAND_H

#include "diagnostics/diagnostics.h"
#include "ir/arena.h"

enum { ERROR_BUILD_FLAGS = 2004 };

typedef struct {
  StringList compiler; // Without launchers such as ccache. Empty if the words start with a flag.
  StringList flags;
  StringList response_files;
} Command;

// Relative paths start at `folder`, or stay as they are if it is null. False after reporting
// errors.
bool command_read(Arena *arena, StringList words, const char *folder, Command *command,
                  Diagnostics *diagnostics);

// Whether the next word is this flag's value, as after `-isystem`.
bool flag_takes_next_word(const char *flag);
// Whether `flag` matches one of the shell patterns, which spaces separate.
bool flag_matches(const char *flag, const char *patterns);
// The last that matches, or null.
const char *flags_last(StringList flags, const char *patterns);
StringList flags_without(Arena *arena, StringList flags, const char *patterns);
StringList flags_joined(Arena *arena, StringList first, StringList second);
// Kept flags as words that every version of GCC or Clang takes.
StringList flags_spelled(Arena *arena, StringList flags);

// The most of `flags` that `works` accepts together, in their order.
StringList flags_accepted(Arena *arena, StringList flags, bool (*works)(StringList, void *),
                          void *context);

// Patterns for the flags that only the preprocessor's search and definitions depend on.
#define PREPROCESSOR_FLAGS "-[DUI]* -i[dmnpqw]* -isystem*"

#endif
