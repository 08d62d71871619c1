// Every option, for the parser and for --help.
#ifndef GADC_TOOL_DRIVER_OPTION_TABLE_H
#define GADC_TOOL_DRIVER_OPTION_TABLE_H

#include "tool/driver/options.h"

typedef struct Option Option;

typedef struct {
  Arena *arena;
  Options *options;
  Diagnostics *diagnostics;
  const Option *option; // The one being read.
} OptionParser;

typedef enum {
  FORM_FLAG,     // --name
  FORM_VALUE,    // --name=VALUE or --name VALUE
  FORM_OPTIONAL, // --name or --name=VALUE
  FORM_JOINED,   // -NVALUE or -N VALUE
} OptionForm;

typedef enum { FOR_ANY, FOR_RUNNING, FOR_MINIMIZING } OptionUse;

struct Option { // NOLINT(clang-analyzer-optin.performance.Padding): in the order that reads best.
  const char *name;
  OptionForm form;
  // Stores the value, or reports an error. `detail` tells apart options that share a function.
  void (*take)(OptionParser *parser, const char *value);
  size_t detail;
  OptionUse use;
};

extern const Option option_table[]; // Ends with a null name.

void usage_error(OptionParser *parser, const char *format, ...) PRINTF_LIKE(2);

#endif
