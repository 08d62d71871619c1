// Turns a build's command into the flags with which Clang reads a file as that build does.
#ifndef GADC_TOOL_DRIVER_FLAGS_TRANSLATION_H
#define GADC_TOOL_DRIVER_FLAGS_TRANSLATION_H

#include "tool/driver/flags/compiler.h"
#include "tool/frontend/frontend.h"

// `facts` is null if the compiler could not be asked. False after reporting errors.
bool translate_command(Arena *arena, const Command *command, const CompilerFacts *facts,
                       SourceFlags *reading, Diagnostics *diagnostics);

// The target that a name such as aarch64-linux-gnu-gcc gives away, or null.
const char *target_in_name(Arena *arena, const Command *command);

#endif
