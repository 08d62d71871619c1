// A least-squares fit with standard errors, in units that are far from 1.
#include <gad/gad.h>
#include <stdio.h>

#include "enzyme_grad.h"

// Invented measurements, in moles per litre and moles per second.
enum { COUNT = 7 };
static const double concentration[COUNT] = {1e-6, 2e-6, 5e-6, 1e-5, 2e-5, 5e-5, 1e-4};
static const double rate[COUNT] = {4.1e-10, 8.3e-10, 1.52e-9, 2.19e-9, 2.91e-9, 3.41e-9, 3.74e-9};

static bool report(gad_optimizer *optimizer, double fastest, double half) {
  gad_error error;
  gad_uncertainty *fit = gad_uncertainty_create(optimizer, &error);
  if (!fit) {
    fprintf(stderr, "%s\n", error.message);
    return false;
  }
  printf("fastest: %.9g %.9g\n", fastest, fit->standard_errors[0]);
  printf("half: %.9g %.9g\n", half, fit->standard_errors[1]);
  for (size_t index = 0; index < fit->warning_count; index++) {
    puts(fit->warnings[index]);
  }
  gad_uncertainty_destroy(fit);
  return true;
}

int main(void) {
  double fastest = 1e-9;
  double half = 1e-6;
  double misfit[COUNT];
  gad_problem *problem = enzyme_problem(COUNT, &fastest, &half, concentration, rate, misfit);
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, &error);
  bool succeeded = false;
  if (optimizer) {
    gad_solve(optimizer);
    puts(gad_get_status(optimizer)->message);
    succeeded = gad_get_status(optimizer)->converged && report(optimizer, fastest, half);
  } else {
    fprintf(stderr, "%s\n", error.message);
  }
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return succeeded ? 0 : 1;
}
