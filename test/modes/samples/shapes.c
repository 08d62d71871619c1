/* Functions whose matrices take each path: one pass, forward sweeps and reverse sweeps. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* One residual per iteration, after work that all of them share. */
void curve(int m, const double *p, double shift, const double *t, double *r) {
  double width = exp(p[2]);
  for (int i = 0; i < m; i++) {
    double z = (t[i] - p[1]) / width;
    r[i] = p[0] * exp(-z * z) + shift;
  }
}

/* An inner loop and scratch memory, then rows of another kind, some of them skipped. */
void series(int m, int n, const double *p, const double *t, double *r) {
  for (int i = 0; i < m; i++) {
    double basis[n], sum = 0;
    for (int j = 0; j < n; j++) basis[j] = sin(p[j] * t[i]);
    for (int j = 0; j < n; j++) sum += basis[j] * basis[n - 1 - j];
    r[i] = sum;
  }
  for (int j = 0; j < n; j++)
    if (p[j] > 0.5) r[m + j] = p[j] * p[j];
}

void product(int m, int n, const double *a, const double *x, double *y) {
  memset(y, 0, m * sizeof *y);
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) y[i] += a[i * n + j] * x[j] * x[j];
}

void pairs(int m, const float *p, const float *t, float *r) {
  for (int i = 0; i < m; i++) {
    r[2 * i] = p[0] * cosf(p[1] * t[i]);
    r[2 * i + 1] = p[0] * sinf(p[1] * t[i]);
  }
}

/* Each output depends on the one before. */
void recurrence(int m, int n, const double *p, double *y) {
  double state = 0.5;
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) state = sin(state * p[j]) + p[j];
    y[i] = state;
  }
}

void in_place(int n, double *x) {
  for (int i = 1; i < n; i++) x[i] = x[i] * x[i - 1] + 1;
}

struct point { double x, y; };
struct model {
  int count;
  double gain, offsets[2];
  double *weights;
  const double *data;
  double *output;
};

double members(const struct model *model, struct point centre, float rate, int n,
               const struct point *points) {
  double sum = 0;
  for (int i = 0; i < model->count; i++) {
    model->output[i] = model->gain * sin(model->weights[i] * model->data[i]) + sum;
    sum += model->output[i] * model->offsets[0] * model->offsets[1] * rate;
  }
  for (int i = 0; i < n; i++) sum += hypot(points[i].x - centre.x, points[i].y - centre.y - 2);
  return sum;
}

double exact_fit(double x) { return (exp(x) - 1) * (exp(x) - 1); }

struct point turn(struct point p, double angle) {
  return (struct point){p.x * cos(angle) - p.y * sin(angle), p.x * sin(angle) + p.y * cos(angle)};
}

void grid(int n, int m, const double a[n][m], double *sum) {
  *sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < m; j++) *sum += a[i][j] * a[0][j] * a[i][0];
}
