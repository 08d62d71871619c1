/* Each lane has a pointer of its own: from a table, from a struct, or chosen by a branch. Some are
 * null, and some point to constants, which have no adjoints.
 * x: 0.7 -0.4 0.9 0.2
 * value: 10.35881930315039
 * gradient: 3.7547873288 23.352171228 -50.139593844 10.929442641
 */
#include <math.h>
#include <stdlib.h>

typedef struct {
  int label;
  const double *features;
} Sample;

static double table(int count, int width, double **rows, const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    double z = 0;
    for (int j = 0; j < width; j++) z += x[j] * rows[i][j];
    sum += log1p(exp(z)) * sin(z);
  }
  return sum;
}

static double records(int count, int width, const Sample *samples, const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    if (!samples[i].features) continue;
    double z = 0;
    for (int j = 0; j < width; j++) z += x[j] * samples[i].features[j];
    sum += tanh(z * samples[i].features[samples[i].label]) * cos(z) * erf(z);
  }
  return sum;
}

static double chosen(int count, const double *x) {
  static const double fixed[] = {0.3, -0.2};
  double sum = 0;
  for (int i = 0; i < count; i++) {
    const double *pair = i % 3 == 0 ? x : i % 5 ? x + 2 : fixed;
    sum += sin(pair[0] * i) * cos(pair[1] + i) * tanh(pair[i & 1]);
  }
  return sum;
}

double f(int n, const double *x) {
  int count = 9 * n + 1;
  double **rows = malloc(count * sizeof *rows);
  Sample *samples = malloc(count * sizeof *samples);
  for (int i = 0; i < count; i++) {
    rows[i] = malloc(n * sizeof **rows);
    for (int j = 0; j < n; j++) rows[i][j] = sin(i + j * x[1]);
    samples[i] = (Sample){i % n, i % 6 == 1 ? NULL : rows[i]};
  }
  double value = table(count, n, rows, x) + records(count, n, samples, x) + chosen(count, x);
  for (int i = 0; i < count; i++) free(rows[i]);
  free(rows);
  free(samples);
  return value;
}
