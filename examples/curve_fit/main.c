// Fits a spectrum with GSL's Levenberg-Marquardt solver and the generated Jacobian. The standard
// errors come from the inverse of the generated Hessian.
//
// Standard input has a line for each point: its energy, its rate, and the rate's standard error.
#include <gsl/gsl_linalg.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <math.h>
#include <stdio.h>

#include "model.h"
#include "model_grad.h"

enum { MOST_POINTS = 10000, MOST_ITERATIONS = 100 };

static struct point points[MOST_POINTS];
static double residuals[MOST_POINTS];

// The solver's own vectors and matrices are contiguous and row-major, as gadc's are.
static int set_residuals(const gsl_vector *p, void *unused, gsl_vector *out) {
  (void)unused;
  misfit((int)out->size, p->data, points, out->data);
  return GSL_SUCCESS;
}

static int set_jacobian(const gsl_vector *p, void *unused, gsl_matrix *out) {
  (void)unused;
  misfit_jacobian((int)out->size1, p->data, points, residuals, out->data);
  return GSL_SUCCESS;
}

static int read_points(void) {
  int count = 0;
  for (struct point *point = points; count < MOST_POINTS && scanf("%lf %lf %lf", &point->energy,
                                                                  &point->rate, &point->error) == 3;
       point++) {
    count++;
  }
  return count;
}

static void report(int count, const double *p) {
  static const char *const names[PARAMETERS] = {"height", "centre", "width", "background", "decay"};
  double matrix[PARAMETERS * PARAMETERS];
  double half_chi_squared = misfit_hessian(count, p, points, residuals, matrix);
  gsl_matrix_view covariance = gsl_matrix_view_array(matrix, PARAMETERS, PARAMETERS);
  gsl_linalg_cholesky_decomp1(&covariance.matrix);
  gsl_linalg_cholesky_invert(&covariance.matrix);
  printf("chi-squared %.4f for %d degrees of freedom\n", 2 * half_chi_squared, count - PARAMETERS);
  for (int index = 0; index < PARAMETERS; index++) {
    double error = sqrt(matrix[index * PARAMETERS + index]);
    printf("%-10s %11.6f +- %.6f\n", names[index], p[index], error);
  }
}

int main(void) {
  int count = read_points();
  if (count <= PARAMETERS) {
    fprintf(stderr, "fit: give more than %d lines of energy, rate and error\n", PARAMETERS);
    return 1;
  }
  double guess[PARAMETERS] = {20, 3, 1, 100, 1};
  gsl_vector_view start = gsl_vector_view_array(guess, PARAMETERS);
  gsl_multifit_nlinear_fdf problem = {
      .f = set_residuals, .df = set_jacobian, .n = (size_t)count, .p = PARAMETERS};
  gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
  gsl_multifit_nlinear_workspace *solver =
      gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, problem.n, problem.p);
  gsl_multifit_nlinear_init(&start.vector, &problem, solver);
  int reason;
  int status =
      gsl_multifit_nlinear_driver(MOST_ITERATIONS, 1e-10, 1e-10, 0, NULL, NULL, &reason, solver);
  if (status == GSL_SUCCESS) {
    report(count, gsl_multifit_nlinear_position(solver)->data);
  } else {
    fprintf(stderr, "fit: %s\n", gsl_strerror(status));
  }
  gsl_multifit_nlinear_free(solver);
  return status != GSL_SUCCESS;
}
