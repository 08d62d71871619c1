// Asks a compiler what it would make of a file: its target, its macros and where its headers are.
//
// No table could say this for every version of every compiler, or for a wrapper such as mpicc.
#ifndef GADC_TOOL_DRIVER_FLAGS_COMPILER_H
#define GADC_TOOL_DRIVER_FLAGS_COMPILER_H

#include "tool/driver/flags/command.h"

typedef struct {
  const char *target;
  StringList macros; // Each as NAME=BODY.
  StringList library_folders;
  const char *own_folder;               // That of its own stddef.h, which suits it alone.
  StringList flags_before, flags_after; // What a wrapper adds to those that it is given.
} CompilerFacts;

// Runs the preprocessor on an empty file. Null if the compiler is missing, or rejects the flags.
// `answers` keeps them from one call to the next.
typedef struct {
  StringList questions;
  LIST(const CompilerFacts *) facts;
} CompilerAnswers;
const CompilerFacts *compiler_ask(Arena *arena, CompilerAnswers *answers, StringList compiler,
                                  StringList flags);

typedef struct {
  Arena *arena;
  Command command;
  StringList questions, answers;
} Preprocessor;
// What that Preprocessor makes of `text`.
const char *compiler_preprocess(void *data, const char *text);

StringList macros_without(Arena *arena, StringList macros, const char *name);

#endif
