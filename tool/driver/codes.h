// The driver's errors. Each has an entry in diagnostics/catalogue/.
#ifndef GADC_TOOL_DRIVER_CODES_H
#define GADC_TOOL_DRIVER_CODES_H

enum {
  CODE_NO_OBJECTIVE = 2200,
  CODE_UNKNOWN_FUNCTION = 2201,
  CODE_AMBIGUOUS_CHOICE = 2202,
  CODE_PROBLEM_SHAPE = 2203,
  CODE_PROBLEM_LENGTH = 2204,
};

#endif
