// Counts the evaluations that each solver needs on each problem, under one stopping rule.
//
// A problem is solved at the first point evaluated that is the lowest so far and has
// |g| <= tolerance * max(1, |f|). Usage: bench_evaluations [TOLERANCE [START-FACTOR]]
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "problems.h"
#include "solvers.h"

enum { MAX_EVALUATIONS = 10000 };

typedef struct Run {
  Objective objective;
  const Problem *problem;
  double tolerance;
  long evaluations;
  double lowest;
  bool solved;
  double seconds;
} Run;

static double evaluate(Objective *objective, const double *x, double *gradient) {
  Run *run = (Run *)objective;
  double value = problem_evaluate(run->problem, x, gradient);
  if (objective->finished) {
    return value;
  }
  double norm = 0;
  for (int index = 0; index < objective->length; index++) {
    norm = hypot(norm, gradient[index]);
  }
  run->evaluations++;
  run->lowest = fmin(run->lowest, value);
  run->solved = value <= run->lowest * (1 + 1e-12) && norm <= run->tolerance * fmax(1, value);
  objective->finished = run->solved || run->evaluations == MAX_EVALUATIONS;
  return value;
}

static Run solve(const Solver *solver, const Problem *problem, double tolerance, double factor) {
  Run run = {.objective = {.length = problem->length, .evaluate = evaluate},
             .problem = problem,
             .tolerance = tolerance,
             .lowest = INFINITY};
  double start[MAX_LENGTH];
  problem_start(problem, start);
  for (int index = 0; index < problem->length; index++) {
    start[index] *= factor;
  }
  double began = seconds_now();
  solver->minimize(&run.objective, start);
  run.seconds = seconds_now() - began;
  return run;
}

typedef struct Totals {
  int solved;
  long evaluations;
  long shared_evaluations; // On the problems that every solver solved.
  double seconds;
} Totals;

static void compare_on(const Problem *problem, double tolerance, double factor, Totals *totals) {
  Run runs[SOLVER_COUNT];
  bool shared = true;
  printf("%-21s", problem->name);
  for (int index = 0; index < SOLVER_COUNT; index++) {
    runs[index] = solve(&solvers[index], problem, tolerance, factor);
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
