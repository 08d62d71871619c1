// Least-squares test problems of More, Garbow and Hillstrom, "Testing Unconstrained Optimization
// Software" (1981): those defined by formulas, rather than by tables of measurements.
#ifndef BENCH_OPTIMIZERS_PROBLEMS_H
#define BENCH_OPTIMIZERS_PROBLEMS_H

#include <complex.h>
#include <stddef.h>

#include "task.h"

enum { MAX_LENGTH = 20, MAX_RESIDUALS = 100 };

typedef double complex Number;

typedef struct Problem {
  const char *name;
  int length;
  // Fills `residuals` and returns how many there are.
  int (*residuals)(int n, const Number *x, Number *residuals);
  double start[4];
  double (*start_at)(int n, int index); // Replaces `start` when set.
} Problem;

extern const Problem problems[];
extern const size_t problem_count;

// Fills in the residuals and, unless it is null, the Jacobian by rows. Returns how many rows there
// are.
int problem_residuals(const Problem *problem, const double *x, double *residuals, double *jacobian);

// The sum of squares, from `factor` times the standard start.
Task problem_task(const Problem *problem, double factor);

#endif
