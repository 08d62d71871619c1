// A built and running program, and calls into it.
#ifndef GADC_TOOL_RUN_PROGRAM_PROGRAM_H
#define GADC_TOOL_RUN_PROGRAM_PROGRAM_H

#include <sys/types.h>

#include "tool/run/program/run.h"

// Starts zeroed.
typedef struct {
  Run *run;
  Product product;
  pid_t process;
  int socket;
} Program;

// Differentiates the run's request into `product`. False after reporting errors.
bool program_derive(Program *program, Run *run, Settings settings);
// Builds the product, starts it and runs --setup. False after reporting errors.
bool program_start(Program *program);
// Both of those, with no messages.
bool program_try(Program *program, Run *run, Settings settings);
void program_stop(Program *program);

// Its thunk, or 0 if the program has no entry of this mode.
size_t program_thunk(const Program *program, Mode mode);

typedef struct {
  const char *failure; // Null, or what the callee did, such as "crashed".
  const Block *block;  // The array whose bounds it left, if it did,
  long element;        // and where.
} Outcome;

// Calls a thunk on the image as it stands. A quiet call's output is thrown away.
Outcome program_call(const Program *program, size_t thunk, bool is_quiet);

#endif
