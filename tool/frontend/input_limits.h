// Limits on the size and nesting of the input. docs/supported-c.md states them.
#ifndef GADC_TOOL_FRONTEND_INPUT_LIMITS_H
#define GADC_TOOL_FRONTEND_INPUT_LIMITS_H

#include "diagnostics/diagnostics.h"

enum {
  MAXIMUM_FILE_SIZE = 16 << 20,
  MAXIMUM_BRACKET_DEPTH = 2000,
  MAXIMUM_OPERATORS = 200000,  // In one expression.
  MAXIMUM_OPERATOR_RUN = 2000, // With no operand between them.
  MAXIMUM_ELSE_CHAIN = 10000,
  MAXIMUM_TREE_DEPTH = 100000,
  // Of processor time, for one file.
  PARSE_MICROSECONDS = 1500000,
  PARSE_MICROSECONDS_PER_BYTE = 1,     // More, for the file and its headers.
  BLIND_PARSE_MICROSECONDS = 10000000, // Instead, where the bytes read cannot be counted.
};

// Refuses text that is empty, binary or past a limit, without the cost of parsing it.
bool check_input_limits(const SourceFile *file, Diagnostics *diagnostics);

// Between these two, running out of stack or time ends the process with a message and status 1.
// Macros can nest code in ways that no look at the text foresees.
void guard_parser(void);
void unguard_parser(void);

#endif
