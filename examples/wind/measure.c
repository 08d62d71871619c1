// Times the objective and its gradient on the same angles.
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "objective_grad.h"

double wind_loss(int n, const double *p, const double *angle);

enum { COUNT = 100000, ROUNDS = 30 };

static double seconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

int main(void) {
  static double angle[COUNT];
  for (int i = 0; i < COUNT; i++) {
    angle[i] = fmod(2.4 * i, 2 * M_PI);
  }
  const double p[] = {0, 1, 0.5, 4, 0.5};
  double d_p[5] = {0};

  // The best of several rounds, since other work on the machine only ever adds time.
  double function = INFINITY, gradient = INFINITY;
  for (int round = 0; round < ROUNDS; round++) {
    double start = seconds();
    wind_loss(COUNT, p, angle);
    double middle = seconds();
    wind_loss_grad(COUNT, p, angle, d_p);
    gradient = fmin(gradient, seconds() - middle);
    function = fmin(function, middle - start);
  }
  printf("on %d angles: function %.2f ms, value and gradient %.2f ms\n", COUNT, 1e3 * function,
         1e3 * gradient);
  printf("cost: %.2f times the function\n", gradient / function);
  return 0;
}
