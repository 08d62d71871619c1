// A custom observer, which prints the phases of a run as an indented outline.
#include <gad/gad.h>
#include <stdio.h>

#include "chain_grad.h"

enum { BEADS = 5 };

// Every enter gets one exit and pairs nest, so the depth is all the state that it needs.
static void outline(void *context, const char *phase, gad_event event) {
  int *depth = context;
  if (event == GAD_ENTER) {
    printf("%*s%s\n", 2 * (*depth)++, "", phase);
  } else {
    --*depth;
  }
}

static int solve(gad_optimizer *optimizer) {
  gad_observer *observer = gad_get_observer(optimizer);
  const gad_status *status = gad_get_status(optimizer);
  while (status->reason == GAD_RUNNING) {
    gad_phase_begin(observer, "step"); // A phase of our own, around libgad's.
    gad_step(optimizer);
    gad_phase_end(observer, "step");
  }
  printf("%s\nsteps: %ld\ngradients: %ld\nproducts: %ld\n", status->message, status->iterations,
         status->gradient_evaluations, status->hessian_products);
  return status->converged ? 0 : 1;
}

int main(void) {
  double height[BEADS] = {0};
  gad_problem *problem = chain_problem(BEADS, height);

  int depth = 0;
  gad_error error;
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = GAD_METHOD_NEWTON_CG;
  options.observer = gad_observer_create(outline, &depth, &error);
  gad_optimizer *optimizer =
      options.observer ? gad_optimizer_create(problem, &options, &error) : NULL;
  int result = 1;
  if (optimizer) {
    result = solve(optimizer);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }

  gad_optimizer_destroy(optimizer);
  gad_observer_destroy(options.observer);
  gad_problem_destroy(problem);
  return result;
}
