// What observers add to a step, in the worst case: two parameters and a trivial objective. Each
// step has two phases. The best of nine runs is reported.
#include <math.h>

#include <gad/gad.h>

#include "solvers.h"

enum { STEPS = 200000, REPEATS = 9 };

static int evaluate(void *context, const gad_call *call, double *value) {
  (void)context;
  const double *x = call->x[0];
  double *gradient = call->gradient[0];
  gradient[0] = gradient[1] = 1;
  *value = x[0] + x[1];
  return 0;
}

static void ignore(void *context, const char *phase, gad_event event) {
  (void)context, (void)phase, (void)event;
}

static void measure(const char *name, gad_observer *observer) {
  double x[2] = {0};
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, NULL);
  gad_problem_add(problem, NULL, x, 2);
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = GAD_METHOD_GRADIENT;
  options.search = GAD_SEARCH_STATIC;
  options.max_iterations = STEPS;
  options.observer = observer;
  double best = NAN;
  for (int repeat = 0; repeat < REPEATS; repeat++) {
    gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
    double began = seconds_now();
    if (optimizer && gad_solve(optimizer) == GAD_ITERATION_LIMIT) {
      best = fmin(best, seconds_now() - began);
    }
    gad_optimizer_destroy(optimizer);
  }
  gad_problem_destroy(problem);
  printf("%-18s %6.1f ns per step\n", name, 1e9 * best / STEPS);
}

int main(void) {
  gad_observer *empty = gad_observer_create(ignore, NULL, NULL);
  gad_timer *timer = gad_timer_create(NULL, NULL);
  gad_profile *profile = gad_profile_create(0, NULL, NULL);
  if (!empty || !timer || !profile) {
    fputs("out of memory\n", stderr);
    return 1;
  }
  measure("none", NULL);
  measure("an empty function", empty);
  measure("a disabled profile", gad_profile_observer(profile));
  gad_profile_enable(profile, true);
  measure("an enabled profile", gad_profile_observer(profile));
  measure("the phase timer", gad_timer_observer(timer));
  gad_profile_destroy(profile);
  gad_timer_destroy(timer);
  gad_observer_destroy(empty);
  return 0;
}
