// A maximum-likelihood fit, through the glue that --mode=problem generates.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>

#include "../solve.h"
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
  bool converged = solve(problem);
  gad_problem_destroy(problem);
  if (!converged) {
    return 1;
  }
  printf("shape: %.9g\nscale: %.9g\n", exp(log_shape), exp(log_scale));
  return 0;
}
