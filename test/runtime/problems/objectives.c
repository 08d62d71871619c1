#include "objectives.h"

#include <math.h>

static double square(double value) {
  return value * value;
}

double rosenbrock(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i += 2) {
    sum += 100 * square(x[i + 1] - x[i] * x[i]) + square(1 - x[i]);
  }
  return sum;
}

double beale(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i += 2) {
    double y = x[i + 1];
    sum += square(1.5 - x[i] * (1 - y)) + square(2.25 - x[i] * (1 - y * y)) +
           square(2.625 - x[i] * (1 - y * y * y));
  }
  return sum;
}

double wood(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 3 < n; i += 4) {
    sum += 100 * square(x[i + 1] - x[i] * x[i]) + square(1 - x[i]) +
           90 * square(x[i + 3] - x[i + 2] * x[i + 2]) + square(1 - x[i + 2]) +
           10 * square(x[i + 1] + x[i + 3] - 2) + 0.1 * square(x[i + 1] - x[i + 3]);
  }
  return sum;
}

double helical_valley(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 2 < n; i += 3) {
    double turns = atan(x[i + 1] / x[i]) / 6.283185307179586 + (x[i] < 0 ? 0.5 : 0);
    double radius = sqrt(x[i] * x[i] + x[i + 1] * x[i + 1]);
    sum += 100 * square(x[i + 2] - 10 * turns) + 100 * square(radius - 1) + square(x[i + 2]);
  }
  return sum;
}

double powell_singular(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 3 < n; i += 4) {
    sum += square(x[i] + 10 * x[i + 1]) + 5 * square(x[i + 2] - x[i + 3]) +
           square(square(x[i + 1] - 2 * x[i + 2])) + 10 * square(square(x[i] - x[i + 3]));
  }
  return sum;
}

double brown_badly_scaled(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i + 1 < n; i += 2) {
    sum += square(x[i] - 1e6) + square(x[i + 1] - 2e-6) + square(x[i] * x[i + 1] - 2);
  }
  return sum;
}

double sum_of_squares(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += x[i] * x[i];
  }
  return sum;
}

double sum_of_sines(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += square(sin(x[i]));
  }
  return sum;
}

double rayleigh(int n, const double *a, const double *x) {
  return -pca(n, 1, a, x);
}

double pca(int rows, int columns, const double *a, const double *x) {
  double sum = 0;
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < rows; j++) {
      for (int k = 0; k < columns; k++) {
        sum -= x[i * columns + k] * a[i * rows + j] * x[j * columns + k];
      }
    }
  }
  return sum;
}

double procrustes(int n, const double *a, const double *b, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double residual = -b[i * n + j];
      for (int k = 0; k < n; k++) {
        residual += a[i * n + k] * x[k * n + j];
      }
      sum += residual * residual;
    }
  }
  return sum;
}
