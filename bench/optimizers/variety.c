// Compares libgad's evaluations with liblbfgs's over many runs, since the count of any one run is
// chaotic. Usage: bench_variety [TOLERANCE [SEED]]
#include <stdio.h>
#include <stdlib.h>

#include "count.h"
#include "fits.h"
#include "problems.h"
#include "random.h"

enum { DRAWS = 20 };

typedef struct Tally {
  int runs;
  int solved[2];
  // The rest cover the runs that both solved.
  int shared;
  long evaluations[2];
  double log_ratios;
} Tally;

static void compare_on(const Task *task, double tolerance, Tally *tally) {
  Count ours = count_evaluations(&solvers[SOLVER_GAD], task, tolerance);
  Count theirs = count_evaluations(&solvers[SOLVER_LIBLBFGS], task, tolerance);
  tally->runs++;
  tally->solved[0] += ours.solved;
  tally->solved[1] += theirs.solved;
  if (ours.solved && theirs.solved) {
    tally->shared++;
    tally->evaluations[0] += ours.evaluations;
    tally->evaluations[1] += theirs.evaluations;
    tally->log_ratios += log((double)ours.evaluations / (double)theirs.evaluations);
  }
}

static void print_row(const char *name, const Tally *tally) {
  printf("%-34s %5d %8d %8d", name, tally->runs, tally->solved[0], tally->solved[1]);
  if (tally->shared > 0) {
    printf(" %8ld %8ld %6.2f", tally->evaluations[0], tally->evaluations[1],
           exp(tally->log_ratios / tally->shared));
  }
  putchar('\n');
}

// Each entry of each start is multiplied by `factor`, then moved by about `spread` times its size.
static void compare_from(const char *name, double factor, double spread, double tolerance,
                         uint64_t random) {
  Tally tally = {0};
  for (int draw = 0; draw < DRAWS; draw++) {
    for (size_t which = 0; which < problem_count; which++) {
      Task task = problem_task(&problems[which], factor);
      for (int index = 0; index < task.length; index++) {
        task.start[index] += spread * normal(&random) * fmax(fabs(task.start[index]), 0.1);
      }
      compare_on(&task, tolerance, &tally);
    }
  }
  print_row(name, &tally);
}

int main(int argc, char **argv) {
  double tolerance = argc > 1 ? strtod(argv[1], NULL) : 1e-6;
  uint64_t seed = argc > 2 ? strtoull(argv[2], NULL, 10) : 1;
  if (argc > 3 || !(tolerance > 0)) {
    fputs("usage: bench_variety [TOLERANCE [SEED]], with a positive tolerance\n", stderr);
    return 2;
  }
  printf("At tolerance %g. Evaluations, and the geometric mean of libgad's over liblbfgs's, cover\n"
         "the runs that both solved.\n\n%40s %17s %17s\n%34s %5s %8s %8s %8s %8s %6s\n",
         tolerance, "", "solved", "evaluations", "", "runs", "libgad", "liblbfgs", "libgad",
         "liblbfgs", "ratio");
  compare_from("starts moved by 1%", 1, 0.01, tolerance, seed);
  compare_from("starts moved by 50%", 1, 0.5, tolerance, seed);
  compare_from("10 x starts, moved by 10%", 10, 0.1, tolerance, seed);
  for (size_t which = 0; which < fit_count; which++) {
    Tally tally = {0};
    uint64_t random = seed;
    for (int draw = 0; draw < DRAWS; draw++) {
      Task task = fits[which].draw(&random);
      compare_on(&task, tolerance, &tally);
    }
    print_row(fits[which].name, &tally);
  }
  return 0;
}
