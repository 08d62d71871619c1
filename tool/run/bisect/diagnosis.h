// What --bisect has found.
#ifndef GADC_TOOL_RUN_BISECT_DIAGNOSIS_H
#define GADC_TOOL_RUN_BISECT_DIAGNOSIS_H

#include "tool/run/check/check.h"

typedef enum {
  CAUSE_NONE,
  CAUSE_POINT, // The arguments overlap, or the function is not finite.
  CAUSE_ANALYSIS,
  CAUSE_VECTORIZATION,
  CAUSE_RULE,
  CAUSE_GPU,
  CAUSE_KINK,    // It is wrong only at the point, where a convention decides it.
  CAUSE_UNKNOWN, // It is wrong with everything off.
} Cause;

// One build's result.
typedef struct {
  const char *flags;
  double distance; // From the build with everything off.
  const char *against_differences;
} Trial;

typedef struct {
  double tolerance;
  LIST(Trial) trials;
  Cause cause;
  const char *obstacle; // Of CAUSE_POINT.
  unsigned analyses;    // Of CAUSE_ANALYSIS: those to turn off.
  Location decision;    // Its one line, if it could be narrowed that far.
  FunctionList rules;   // Of CAUSE_RULE: those shown wrong. Of CAUSE_UNKNOWN: those not cleared.
  const char *worst;    // The default build's worst entry, if it is wrong.
  LocationList kinks;   // The lines that have one at the point.
  const char *caveat;   // Of CAUSE_NONE: says that the point is on a kink, or is empty.
  bool is_inconclusive;
} Diagnosis;

#endif
