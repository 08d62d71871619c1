// Three L-BFGS implementations behind one interface, each with 10 pairs and with its own
// convergence tests off, so that the objective alone decides when a run is over.
#ifndef BENCH_OPTIMIZERS_SOLVERS_H
#define BENCH_OPTIMIZERS_SOLVERS_H

#include <stdbool.h>

typedef struct Objective Objective;

struct Objective {
  int length;
  // Sets the gradient and returns the value. Setting `finished` ends the run.
  double (*evaluate)(Objective *objective, const double *x, double *gradient);
  bool finished;
  long iterations; // Counted by the solver; NLopt does not say.
};

typedef struct Solver {
  const char *name;
  void (*minimize)(Objective *objective, const double *start);
} Solver;

enum { SOLVER_GAD, SOLVER_LIBLBFGS, SOLVER_NLOPT, SOLVER_COUNT };
extern const Solver solvers[SOLVER_COUNT];

double seconds_now(void);

#endif
