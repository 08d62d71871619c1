#include "solvers.h"

#include <lbfgs.h>
#include <limits.h>
#include <nlopt.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include <gad/gad.h>

enum { PAIRS = 10 };

double seconds_now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static double *copy_start(const Objective *objective, const double *start) {
  double *x = lbfgs_malloc(objective->length);
  if (!x) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  return memcpy(x, start, (size_t)objective->length * sizeof *x);
}

static int gad_callback(void *context, const gad_call *call, double *value) {
  Objective *objective = context;
  *value = objective->evaluate(objective, call->x[0], call->gradient[0]);
  return 0;
}

static void minimize_with_gad(Objective *objective, const double *start) {
  double *x = copy_start(objective, start);
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = gad_callback};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, objective);
  gad_problem_add(problem, NULL, x, (size_t)objective->length);
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.history = PAIRS;
  options.max_iterations = LONG_MAX;
  options.gradient_tolerance = GAD_OFF;
  options.step_tolerance = options.step_tolerance_relative = GAD_OFF;
  options.value_tolerance = options.value_tolerance_relative = GAD_OFF;
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
  if (!optimizer) {
    fprintf(stderr, "%s\n", error.message);
    exit(1);
  }
  while (!objective->finished && gad_step(optimizer) == GAD_RUNNING) {
    objective->iterations++;
  }
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  lbfgs_free(x);
}

static double lbfgs_callback(void *context, const double *x, double *gradient, int length,
                             double step) {
  (void)length;
  (void)step;
  Objective *objective = context;
  return objective->evaluate(objective, x, gradient);
}

static int lbfgs_progress(void *context, const double *x, const double *gradient, double value,
                          double x_norm, double gradient_norm, double step, int length,
                          int iteration, int trials) {
  (void)x, (void)gradient, (void)value, (void)x_norm, (void)gradient_norm;
  (void)step, (void)length, (void)trials;
  Objective *objective = context;
  objective->iterations = iteration;
  return objective->finished;
}

static void minimize_with_liblbfgs(Objective *objective, const double *start) {
  double *x = copy_start(objective, start);
  lbfgs_parameter_t parameters;
  lbfgs_parameter_init(&parameters);
  parameters.m = PAIRS;
  parameters.epsilon = 0;
  lbfgs(objective->length, x, NULL, lbfgs_callback, lbfgs_progress, objective, &parameters);
  lbfgs_free(x);
}

typedef struct NloptRun {
  Objective *objective;
  nlopt_opt optimizer;
} NloptRun;

static double nlopt_callback(unsigned length, const double *x, double *gradient, void *context) {
  (void)length;
  NloptRun *run = context;
  double value = run->objective->evaluate(run->objective, x, gradient);
  if (run->objective->finished) {
    nlopt_force_stop(run->optimizer);
  }
  return value;
}

static void minimize_with_nlopt(Objective *objective, const double *start) {
  double *x = copy_start(objective, start);
  NloptRun run = {objective, nlopt_create(NLOPT_LD_LBFGS, (unsigned)objective->length)};
  double value;
  nlopt_set_vector_storage(run.optimizer, PAIRS);
  nlopt_set_min_objective(run.optimizer, nlopt_callback, &run);
  nlopt_optimize(run.optimizer, x, &value);
  nlopt_destroy(run.optimizer);
  lbfgs_free(x);
}

const Solver solvers[SOLVER_COUNT] = {[SOLVER_GAD] = {"libgad", minimize_with_gad},
                                      [SOLVER_LIBLBFGS] = {"liblbfgs", minimize_with_liblbfgs},
                                      [SOLVER_NLOPT] = {"NLopt", minimize_with_nlopt}};
