#include "count.h"

#include <math.h>
#include <string.h>

enum { MAX_EVALUATIONS = 10000 };

typedef struct Run {
  Objective objective;
  const Task *task;
  double tolerance;
  Count count;
} Run;

static double evaluate(Objective *objective, const double *x, double *gradient) {
  Run *run = (Run *)objective;
  memset(gradient, 0, (size_t)objective->length * sizeof *gradient);
  double value = run->task->evaluate(run->task->data, x, gradient);
  if (objective->finished) {
    return value;
  }
  double norm = 0;
  for (int index = 0; index < objective->length; index++) {
    norm = hypot(norm, gradient[index]);
  }
  Count *count = &run->count;
  count->evaluations++;
  count->lowest = fmin(count->lowest, value);
  count->solved = value <= count->lowest + 1e-12 * fabs(count->lowest) &&
                  norm <= run->tolerance * fmax(1, fabs(value));
  objective->finished = count->solved || count->evaluations == MAX_EVALUATIONS;
  return value;
}

Count count_evaluations(const Solver *solver, const Task *task, double tolerance) {
  Run run = {.objective = {.length = task->length, .evaluate = evaluate},
             .task = task,
             .tolerance = tolerance,
             .count = {.lowest = INFINITY}};
  double began = seconds_now();
  solver->minimize(&run.objective, task->start);
  run.count.seconds = seconds_now() - began;
  return run.count;
}
