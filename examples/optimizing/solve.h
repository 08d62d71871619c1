// Solving with the default options, for the examples that are about their problems.
#ifndef EXAMPLES_OPTIMIZING_SOLVE_H
#define EXAMPLES_OPTIMIZING_SOLVE_H

#include <gad/gad.h>
#include <stdio.h>

// Prints how the run ended, and returns whether it converged. The problem's arrays hold the result.
static inline bool solve(const gad_problem *problem) {
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, &error);
  if (!optimizer) {
    fprintf(stderr, "%s\n", error.message);
    return false;
  }
  gad_solve(optimizer);
  gad_status status = *gad_get_status(optimizer);
  gad_optimizer_destroy(optimizer);
  puts(status.message);
  return status.converged;
}

#endif
