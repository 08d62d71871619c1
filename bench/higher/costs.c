// Times Hessian products against gradients, and Jacobians against the residuals alone.
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "curves_grad.h"
#include "gmm_grad.h"
#include "mlp_grad.h"
#include "peakfit_grad.h"

enum { ROUNDS = 200, LONGEST = 100000, PARAMETERS = 10 };

void peaks(int m, const double *p, const double *t, const double *y, double *r);
void polynomial(int m, const double *p, const double *t, const double *y, double *r);

// For up to three inputs each: the point, a direction, the gradient and the product.
static double x[3][LONGEST], v[3][LONGEST], d[3][LONGEST], hv[3][LONGEST];
static double data[2][LONGEST], residuals[LONGEST], jacobian[LONGEST * PARAMETERS];

static void randomize(double *numbers, double low, double high) {
  for (int index = 0; index < LONGEST; index++) {
    numbers[index] = low + (high - low) * drand48();
  }
}

static void gmm_gradient(void) {
  gmm_grad(10, 25, 2000, x[0], x[1], x[2], data[0], d[0], d[1], d[2]);
}

static void gmm_product(void) {
  gmm_hvp(10, 25, 2000, x[0], x[1], x[2], data[0], v[0], v[1], v[2], d[0], d[1], d[2], hv[0], hv[1],
          hv[2]);
}

static void mlp_gradient(void) {
  mlp_grad(1024, 32, 64, x[0], x[1], x[2], data[0], data[1], d[0], d[1], d[2]);
}

static void mlp_product(void) {
  mlp_hvp(1024, 32, 64, x[0], x[1], x[2], data[0], data[1], v[0], v[1], v[2], d[0], d[1], d[2],
          hv[0], hv[1], hv[2]);
}

static void peakfit_gradient(void) {
  peakfit_grad(LONGEST, x[0], data[0], d[0]);
}

static void peakfit_product(void) {
  peakfit_hvp(LONGEST, x[0], data[0], v[0], d[0], hv[0]);
}

static const double curve[PARAMETERS] = {1, -0.5, 0.2, 2, 0.1, 0.3, 1.5, 0.6, 0.25, 0.4};

static void peaks_residuals(void) {
  peaks(LONGEST, curve, data[0], data[1], residuals);
}

static void peaks_matrix(void) {
  peaks_jacobian(LONGEST, curve, data[0], data[1], residuals, jacobian);
}

static void polynomial_residuals(void) {
  polynomial(LONGEST, curve, data[0], data[1], residuals);
}

static void polynomial_matrix(void) {
  polynomial_jacobian(LONGEST, curve, data[0], data[1], residuals, jacobian);
}

static double milliseconds_of(void (*work)(void)) {
  struct timespec start;
  struct timespec end;
  clock_gettime(CLOCK_MONOTONIC, &start);
  work();
  clock_gettime(CLOCK_MONOTONIC, &end);
  return 1e3 * (double)(end.tv_sec - start.tv_sec) + 1e-6 * (double)(end.tv_nsec - start.tv_nsec);
}

// The two take turns, so that a busy spell on the machine slows both.
static void compare(const char *name, void (*base)(void), void (*derivative)(void)) {
  double best[2] = {INFINITY, INFINITY};
  for (int round = 0; round < ROUNDS; round++) {
    best[0] = fmin(best[0], milliseconds_of(base));
    best[1] = fmin(best[1], milliseconds_of(derivative));
  }
  printf("%-12s %10.3f %10.3f %7.2f\n", name, best[0], best[1], best[1] / best[0]);
}

int main(void) {
  for (int input = 0; input < 3; input++) {
    randomize(x[input], -0.3, 0.3);
    randomize(v[input], -1, 1);
  }
  randomize(data[0], -1, 1);
  randomize(data[1], -1, 1);
  printf("%-12s %10s %10s %7s\n", "ms", "gradient", "product", "ratio");
  compare("gmm", gmm_gradient, gmm_product);
  compare("mlp", mlp_gradient, mlp_product);
  compare("peakfit", peakfit_gradient, peakfit_product);
  printf("\n%-12s %10s %10s %7s\n", "ms", "residuals", "Jacobian", "ratio");
  compare("peaks", peaks_residuals, peaks_matrix);
  compare("polynomial", polynomial_residuals, polynomial_matrix);
  return 0;
}
