/* Rows that are read under a branch, and inner loops on both sides of the length at which the
 * lanes move into them. The rows of samples that are left out do not exist.
 * x: 0.7 -0.4 0.9
 * value: 67.82516714585438
 * gradient: 50.083404768 -4.9545548044 17.777207643
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>

static double dot(int width, const double *a, const double *b) {
  double sum = 0;
  for (int j = 0; j < width; j++) sum += a[j] * b[j];
  return sum;
}

static double hinge(int count, int width, int classes, const double *weights, const double *data) {
  double loss = 0;
  for (int i = 0; i < count; i++) {
    double own = dot(width, weights + i % classes * width, data + i * width);
    for (int c = 0; c < classes; c++) {
      if (c == i % classes) continue;
      double margin = 0.1 + dot(width, weights + c * width, data + i * width) - own;
      if (margin > 0) loss += margin * margin;
    }
  }
  return loss;
}

static double sparse(int count, int kept, int width, const double *weights, const double *data) {
  double loss = 0;
  for (int i = 0; i < count; i++) {
    double terms[width];
    memset(terms, 0, sizeof terms);
    if (i < kept && i % 4) {
      terms[i % width] = log1p(exp(dot(width, weights, data + i * width)));
    }
    for (int j = 0; j < width; j++) loss += terms[j];
  }
  return loss;
}

// Each lane also adds to a row of its own.
static double factors(int rows, int rank, const double *left, const double *right) {
  double loss = 0;
  for (int r = 0; r < rows; r++) {
    for (int c = 0; c < rank + 2; c++) loss += sin(dot(rank, left + r * rank, right + c));
  }
  return loss;
}

double f(int n, const double *x) {
  double left[40 * n];
  for (int j = 0; j < 40 * n; j++) left[j] = x[j % n] * cos(j);
  double value = factors(12 * n + 1, n, left, left + 5);
  for (int width = n; width < 1000; width *= 101) {
    int count = 12 * n + 1;
    double *weights = malloc(n * width * sizeof *weights);
    double *data = malloc(count * width * sizeof *data);
    for (int j = 0; j < n * width; j++) weights[j] = x[j % n] * cos(j) / sqrt(width);
    for (int j = 0; j < count * width; j++) data[j] = sin(j * j);
    value += hinge(count, width, n, weights, data) + sparse(count + 20, count, width, weights, data);
    free(weights);
    free(data);
  }
  return value;
}
