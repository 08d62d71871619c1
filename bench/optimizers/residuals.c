// Times a fit of three peaks on a baseline beside GSL and cminpack. All get the same directly
// written residuals and Jacobian, in the layout that they ask for, and the same BLAS. Usage:
// bench_residuals [COUNT]
#include <cminpack-1/cminpack.h>
#include <float.h>
#include <gsl/gsl_multifit_nlinear.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <gad/gad.h>

#include "random.h"
#include "solvers.h"

enum { PEAKS = 3, LENGTH = 3 * PEAKS + 1, RUNS = 5 };

// Each peak's height, centre and width, and then the baseline.
static const double truth[LENGTH] = {3, 2.5, 0.6, 2, 5, 0.9, 1.5, 7.5, 0.5, 0.4};
static const double start[LENGTH] = {2, 2.2, 0.8, 2.5, 5.3, 0.7, 1, 7.3, 0.7, 0};

// What GSL and cminpack recommend. libgad's default asks for more.
static const double tolerance = 1.5e-8;

typedef struct Fit {
  size_t count;
  double *times;
  double *readings;
  double parameters[LENGTH];
  long values;
  long jacobians;
} Fit;

static void *required(void *memory) {
  if (!memory) {
    fputs("out of memory\n", stderr);
    exit(1);
  }
  return memory;
}

static double model(const double *p, double time) {
  double sum = p[LENGTH - 1];
  for (const double *peak = p; peak < p + LENGTH - 1; peak += 3) {
    double gap = (time - peak[1]) / peak[2];
    sum += peak[0] * exp(-gap * gap / 2);
  }
  return sum;
}

static void fill_residuals(Fit *fit, const double *p, double *residuals) {
  fit->values++;
  for (size_t row = 0; row < fit->count; row++) {
    residuals[row] = model(p, fit->times[row]) - fit->readings[row];
  }
}

// Also fills in `residuals`, unless that is null.
static void fill_jacobian(Fit *fit, const double *p, double *residuals, double *jacobian,
                          size_t row_stride, size_t column_stride) {
  fit->jacobians++;
  for (size_t row = 0; row < fit->count; row++) {
    double *entries = jacobian + row * row_stride;
    double sum = p[LENGTH - 1];
    for (size_t first = 0; first < LENGTH - 1; first += 3) {
      double gap = (fit->times[row] - p[first + 1]) / p[first + 2];
      double shape = exp(-gap * gap / 2);
      double slope = p[first] * shape * gap / p[first + 2];
      entries[first * column_stride] = shape;
      entries[(first + 1) * column_stride] = slope;
      entries[(first + 2) * column_stride] = slope * gap;
      sum += p[first] * shape;
    }
    entries[(LENGTH - 1) * column_stride] = 1;
    if (residuals) {
      residuals[row] = sum - fit->readings[row];
    }
  }
}

static int gad_callback(void *context, const gad_call *call, double *residuals, double *jacobian) {
  if (jacobian) {
    fill_jacobian(context, call->x[0], residuals, jacobian, LENGTH, 1);
  } else {
    fill_residuals(context, call->x[0], residuals);
  }
  return 0;
}

static bool fit_with_gad(Fit *fit) {
  gad_problem *problem =
      gad_problem_create_least_squares(GAD_DOUBLE, fit->count, gad_callback, NULL, fit);
  gad_problem_add(problem, "p", fit->parameters, LENGTH);
  gad_optimizer *optimizer = required(gad_optimizer_create(problem, NULL, NULL));
  gad_solve(optimizer);
  bool converged = gad_get_status(optimizer)->converged;
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return converged;
}

static int gsl_residuals(const gsl_vector *p, void *context, gsl_vector *residuals) {
  fill_residuals(context, p->data, residuals->data);
  return GSL_SUCCESS;
}

static int gsl_jacobian(const gsl_vector *p, void *context, gsl_matrix *jacobian) {
  fill_jacobian(context, p->data, NULL, jacobian->data, jacobian->tda, 1);
  return GSL_SUCCESS;
}

static bool fit_with_gsl(Fit *fit) {
  gsl_multifit_nlinear_parameters settings = gsl_multifit_nlinear_default_parameters();
  gsl_multifit_nlinear_fdf callbacks = {
      .f = gsl_residuals, .df = gsl_jacobian, .n = fit->count, .p = LENGTH, .params = fit};
  gsl_multifit_nlinear_workspace *work = required(
      gsl_multifit_nlinear_alloc(gsl_multifit_nlinear_trust, &settings, fit->count, LENGTH));
  gsl_vector_view view = gsl_vector_view_array(fit->parameters, LENGTH);
  gsl_multifit_nlinear_init(&view.vector, &callbacks, work);
  int reason = 0;
  int status = gsl_multifit_nlinear_driver(1000, tolerance, cbrt(DBL_EPSILON), tolerance, NULL,
                                           NULL, &reason, work);
  gsl_vector_memcpy(&view.vector, gsl_multifit_nlinear_position(work));
  gsl_multifit_nlinear_free(work);
  return status == GSL_SUCCESS;
}

static int minpack_callback(void *context, int rows, int columns, const double *p,
                            double *residuals, double *jacobian, int stride, int wanted) {
  (void)rows, (void)columns;
  if (wanted == 2) {
    fill_jacobian(context, p, NULL, jacobian, 1, (size_t)stride);
  } else {
    fill_residuals(context, p, residuals);
  }
  return 0;
}

static bool fit_with_cminpack(Fit *fit) {
  int rows = (int)fit->count;
  int work_length = rows + 5 * LENGTH;
  double *residuals = required(malloc(fit->count * sizeof(double)));
  double *jacobian = required(malloc(fit->count * LENGTH * sizeof(double)));
  double *work = required(malloc((size_t)work_length * sizeof(double)));
  int pivots[LENGTH];
  int reason = lmder1(minpack_callback, fit, rows, LENGTH, fit->parameters, residuals, jacobian,
                      rows, tolerance, pivots, work, work_length);
  free(residuals);
  free(jacobian);
  free(work);
  return reason >= 1 && reason <= 4;
}

static double sum_of_squares(const Fit *fit) {
  long double sum = 0;
  for (size_t row = 0; row < fit->count; row++) {
    double residual = model(fit->parameters, fit->times[row]) - fit->readings[row];
    sum += residual * residual;
  }
  return (double)sum;
}

static int compare(const void *left, const void *right) {
  return (*(const double *)left > *(const double *)right) -
         (*(const double *)left < *(const double *)right);
}

static bool measure(const char *name, bool (*solve)(Fit *), Fit *fit) {
  double seconds[RUNS];
  bool converged = true;
  for (int run = 0; run < RUNS; run++) {
    memcpy(fit->parameters, start, sizeof start);
    fit->values = fit->jacobians = 0;
    double began = seconds_now();
    converged &= solve(fit);
    seconds[run] = seconds_now() - began;
  }
  qsort(seconds, RUNS, sizeof *seconds, compare);
  printf("%-9s %8.3f %10ld %10ld %22.15g%s\n", name, seconds[RUNS / 2], fit->values, fit->jacobians,
         sum_of_squares(fit), converged ? "" : "  did not converge");
  return converged;
}

int main(int argc, char **argv) {
  Fit fit = {.count = argc > 1 ? strtoul(argv[1], NULL, 10) : 1000000};
  if (argc > 2 || fit.count < 100 || fit.count > 100000000) {
    fputs("usage: bench_residuals [COUNT], from 100 to 100000000\n", stderr);
    return 2;
  }
  fit.times = required(malloc(fit.count * sizeof(double)));
  fit.readings = required(malloc(fit.count * sizeof(double)));
  uint64_t random = 1;
  for (size_t row = 0; row < fit.count; row++) {
    fit.times[row] = 10.0 * (double)row / (double)fit.count;
    fit.readings[row] = model(truth, fit.times[row]) + 0.1 * normal(&random);
  }
  printf("%zu residuals and %d parameters; medians of %d runs.\n\n%-9s %8s %10s %10s %22s\n",
         fit.count, LENGTH, RUNS, "", "seconds", "residuals", "Jacobians", "f");
  bool converged = measure("libgad", fit_with_gad, &fit);
  converged &= measure("cminpack", fit_with_cminpack, &fit);
  converged &= measure("GSL", fit_with_gsl, &fit);
  free(fit.times);
  free(fit.readings);
  return !converged;
}
