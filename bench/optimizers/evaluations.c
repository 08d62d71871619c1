// Counts the evaluations that each solver needs on each More-Garbow-Hillstrom problem.
// Usage: bench_evaluations [TOLERANCE [START-FACTOR]]
#include <stdio.h>
#include <stdlib.h>

#include "count.h"
#include "problems.h"

typedef struct Totals {
  int solved;
  long evaluations;
  long shared_evaluations; // On the problems that every solver solved.
  double seconds;
} Totals;

static void compare_on(const Problem *problem, double tolerance, double factor, Totals *totals) {
  Task task = problem_task(problem, factor);
  Count runs[SOLVER_COUNT];
  bool shared = true;
  printf("%-21s", problem->name);
  for (int index = 0; index < SOLVER_COUNT; index++) {
    runs[index] = count_evaluations(&solvers[index], &task, tolerance);
    shared = shared && runs[index].solved;
    printf(" %6ld%c %11.4e", runs[index].evaluations, runs[index].solved ? ' ' : '*',
           runs[index].lowest);
  }
  putchar('\n');
  for (int index = 0; index < SOLVER_COUNT; index++) {
    totals[index].solved += runs[index].solved;
    totals[index].evaluations += runs[index].evaluations;
    totals[index].shared_evaluations += shared ? runs[index].evaluations : 0;
    totals[index].seconds += runs[index].seconds;
  }
}

int main(int argc, char **argv) {
  double tolerance = argc > 1 ? strtod(argv[1], NULL) : 1e-6;
  double factor = argc > 2 ? strtod(argv[2], NULL) : 1;
  if (argc > 3 || !(tolerance > 0) || !(factor > 0)) {
    fputs("usage: bench_evaluations [TOLERANCE [START-FACTOR]], both positive\n", stderr);
    return 2;
  }
  printf("Evaluations and final f at tolerance %g; * marks a problem not solved.\n\n%21s",
         tolerance, "");
  for (int index = 0; index < SOLVER_COUNT; index++) {
    printf(" %19s", solvers[index].name);
  }
  putchar('\n');
  Totals totals[SOLVER_COUNT] = {{0}};
  for (size_t index = 0; index < problem_count; index++) {
    compare_on(&problems[index], tolerance, factor, totals);
  }
  putchar('\n');
  for (int index = 0; index < SOLVER_COUNT; index++) {
    printf("%-9s solved %d of %zu; %ld evaluations, %ld on those all solved; %.1f ms\n",
           solvers[index].name, totals[index].solved, problem_count, totals[index].evaluations,
           totals[index].shared_evaluations, 1e3 * totals[index].seconds);
  }
  return 0;
}
