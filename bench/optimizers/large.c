// Each solver's own time per iteration at a million parameters: the time between evaluations, once
// the history is full. Runs alternate, and the median of five is reported.
#include <stdio.h>
#include <stdlib.h>

#include "solvers.h"

enum { LENGTH = 1000000, WARM_UP = 15, MEASURED = 30, REPEATS = 5 };

typedef struct Run {
  Objective objective;
  double last_return;
  double own_seconds;
} Run;

// Chained Rosenbrock, which needs far more iterations than are run here.
static double evaluate(Objective *objective, const double *x, double *gradient) {
  Run *run = (Run *)objective;
  if (objective->iterations >= WARM_UP && !objective->finished) {
    run->own_seconds += seconds_now() - run->last_return;
  }
  objective->finished = objective->iterations >= WARM_UP + MEASURED - 1;
  double sum = 0;
  gradient[0] = 0;
  for (int index = 0; index + 1 < LENGTH; index++) {
    double valley = x[index + 1] - x[index] * x[index];
    sum += 100 * valley * valley + (1 - x[index]) * (1 - x[index]);
    gradient[index] -= 400 * x[index] * valley + 2 * (1 - x[index]);
    gradient[index + 1] = 200 * valley;
  }
  run->last_return = seconds_now();
  return sum;
}

static int compare_doubles(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) -
         (*(const double *)left < *(const double *)right);
}

int main(void) {
  static double start[LENGTH];
  for (int index = 0; index < LENGTH; index++) {
    start[index] = index % 2 ? 1 : -1.2;
  }
  double times[2][REPEATS];
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    for (int solver = SOLVER_GAD; solver <= SOLVER_LIBLBFGS; solver++) {
      Run run = {.objective = {.length = LENGTH, .evaluate = evaluate}};
      solvers[solver].minimize(&run.objective, start);
      if (!run.objective.finished) {
        fprintf(stderr, "%s stopped after %ld iterations\n", solvers[solver].name,
                run.objective.iterations);
        return 1;
      }
      times[solver][repeat] = 1e3 * run.own_seconds / MEASURED;
    }
  }
  for (int solver = SOLVER_GAD; solver <= SOLVER_LIBLBFGS; solver++) {
    qsort(times[solver], REPEATS, sizeof(double), compare_doubles);
    printf("%-9s %6.2f ms per iteration (%.2f to %.2f)\n", solvers[solver].name,
           times[solver][REPEATS / 2], times[solver][0], times[solver][REPEATS - 1]);
  }
  return 0;
}
