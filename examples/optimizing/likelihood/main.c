// A maximum-likelihood fit, through the glue that --mode=problem generates.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>

#include "weibull_grad.h"

// An invented test of twelve bearings, stopped after 1,500 hours.
enum { UNITS = 12 };
static const double hours[UNITS] = {310,  480,  620,  705,  890,  960,
                                    1130, 1240, 1410, 1500, 1500, 1500};
static const int failed[UNITS] = {1, 1, 1, 1, 1, 1, 1, 1, 1, 0, 0, 0};

int main(void) {
  double log_shape = 0;
  double log_scale = log(1000);
  gad_problem *problem = weibull_problem(UNITS, &log_shape, &log_scale, hours, failed);

  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, &error);
  if (!optimizer) {
    fprintf(stderr, "%s\n", error.message);
    gad_problem_destroy(problem);
    return 1;
  }
  gad_solve(optimizer);
  gad_status status = *gad_get_status(optimizer);
  printf("%s\nshape: %.9g\nscale: %.9g\n", status.message, exp(log_shape), exp(log_scale));

  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return status.converged ? 0 : 1;
}
