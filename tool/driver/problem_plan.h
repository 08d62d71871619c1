// Works out how a function's parameters become the arrays of an optimization problem.
#ifndef GADC_TOOL_DRIVER_PROBLEM_PLAN_H
#define GADC_TOOL_DRIVER_PROBLEM_PLAN_H

#include "diagnostics/diagnostics.h"
#include "tool/request.h"

// A run of floating numbers that the glue must know of.
typedef struct {
  const char *path;   // "w" or "model.w"
  const char *member; // "w", within its parameter; null if it is the whole.
  size_t parameter;
  const Type *scalar;
  const char *length; // In scalars, as C.
  bool is_inline;     // It lies in its struct, rather than behind a pointer there.
  bool is_variable;   // The optimizer moves it. Otherwise the function writes it: it is scratch, or
                      // in a least-squares problem it holds residuals.
  size_t number;      // Among the variables, or among the others.
} Part;

typedef struct {
  const Entry *entry; // The gradient, or the Jacobian of a least-squares problem.
  LIST(Part) parts;
  size_t variable_count, scratch_count;
  const Type *scalar; // Of all the variables.
} ProblemPlan;

// The mode that a request's problem is made from.
Mode problem_mode(const Request *request);

// False after reporting errors.
bool problem_plan(Arena *arena, const Entry *entry, Diagnostics *diagnostics, ProblemPlan *plan);

#endif
