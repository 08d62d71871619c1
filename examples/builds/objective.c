#include "objective.h"

double loss(int n, const double *w, const double *t, const double *y) {
  double sum = RIDGE * w[1] * w[1];
  for (int i = 0; i < n; i++) {
    double residual = w[0] + w[1] * t[i] - y[i];
    sum += residual * residual;
  }
  return sum;
}
