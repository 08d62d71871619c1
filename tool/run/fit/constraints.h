// Reads --on.
#ifndef GADC_TOOL_RUN_FIT_CONSTRAINTS_H
#define GADC_TOOL_RUN_FIT_CONSTRAINTS_H

#include "tool/run/program/run.h"

typedef struct {
  const char *group;
  gad_run_geometry geometry;
  Literal first, second; // The bounds of a box, as lists; or the rows and columns, as numbers.
} Constraint;
typedef LIST(Constraint) ConstraintList;

// The run's arguments must have been built. False after reporting errors.
bool constraints_parse(const Run *run, ConstraintList *constraints);
// Whether each fits its argument's final length. False after reporting errors.
bool constraints_check(const Run *run, ConstraintList constraints);
// Null if the group is free.
const Constraint *constraint_find(ConstraintList constraints, const char *group);

#endif
