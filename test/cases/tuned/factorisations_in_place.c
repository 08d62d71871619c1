/* Finished rows and columns are loaded again, not saved; swapped rows are put back; and a table of
 * row pointers is one array.
 * x: 0.7 -0.4 0.9
 * value: 83.69093715485305
 * gradient: 0.16233769478 -0.52619701871 0.16214753133
 */
#include <math.h>
#include <stdlib.h>

static double entry(int i, int j, int n, const double *x) {
  return sin(x[(i + 2 * j) % n] * (i + 1) + j * j);
}

static double pivoted_lu(int size, int n, const double *x) {
  double a[size][size + 1], total = 0;
  for (int i = 0; i < size; i++)
    for (int j = 0; j <= size; j++) a[i][j] = entry(i, j, n, x) + 9 * (j == (7 * i + 1) % size);
  for (int k = 0; k < size; k++) {
    int pivot = k;
    for (int i = k + 1; i < size; i++)
      if (fabs(a[i][k]) > fabs(a[pivot][k])) pivot = i;
    for (int j = 0; j <= size; j++) {
      double old = a[k][j];
      a[k][j] = a[pivot][j];
      a[pivot][j] = old;
    }
    for (int i = k + 1; i < size; i++) {
      a[i][k] /= a[k][k];
      for (int j = k + 1; j <= size; j++) a[i][j] -= a[i][k] * a[k][j];
    }
    total += log(fabs(a[k][k])) + 0.01 * a[k][size];
  }
  return total;
}

static double cholesky(int size, int n, const double *x) {
  double **rows = malloc(size * sizeof *rows), total = 0;
  for (int i = 0; i < size; i++) {
    rows[i] = malloc((i + 1) * sizeof **rows);
    for (int j = 0; j <= i; j++) rows[i][j] = entry(i, j, n, x) + (i == j) * size;
  }
  for (int k = 0; k < size; k++) {
    rows[k][k] = sqrt(rows[k][k]);
    for (int i = k + 1; i < size; i++) rows[i][k] /= rows[k][k];
    for (int i = k + 1; i < size; i++)
      for (int j = k + 1; j <= i; j++) rows[i][j] -= rows[i][k] * rows[j][k];
    total += rows[k][k];
  }
  for (int i = 0; i < size; i++) free(rows[i]);
  free(rows);
  return total;
}

double f(int n, const double *x) { return pivoted_lu(4 * n, n, x) + cholesky(5 * n, n, x); }
