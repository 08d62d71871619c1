// Counts the evaluations that a solver needs, under one stopping rule for all.
//
// A task is solved at the first point evaluated that is the lowest so far and has
// |g| <= tolerance * max(1, |f|).
#ifndef BENCH_OPTIMIZERS_COUNT_H
#define BENCH_OPTIMIZERS_COUNT_H

#include "solvers.h"
#include "task.h"

typedef struct Count {
  bool solved;
  long evaluations; // A run is cut off at 10,000.
  double lowest;
  double seconds;
} Count;

Count count_evaluations(const Solver *solver, const Task *task, double tolerance);

#endif
