/* Pointers to variable-length arrays, their typedefs, and sizeof of each.
 * x: 0.7 -0.4 1.3 0.25
 * value: 4.72225
 * gradient: 2.075 0.8625 2.7225 0.441
 */
#include <stdlib.h>
#include <string.h>
typedef double real;
typedef double triple[3];
static double corner(int n, int m, const double a[][m], triple t) { return a[n - 1][m - 1] * (t + 1)[1] * *(n ? t : 0); }
double f(int n, const double *x) {
  int m = n + 1;
  typedef double row[m];
  double (*grid)[m] = malloc(sizeof(double[n][m]));
  row *last = grid + n - 1;
  double cube[2][n][3], (*walk)[n][3] = cube;
  m = 1; /* The types keep the old length. */
  for (int i = 0; i < n; i++)
    for (size_t j = 0; j < sizeof(row) / sizeof(real); j++) grid[i][j] = x[i] * x[j % n];
  memset(cube, 0, sizeof cube);
  walk++;
  (*walk)[1][2] = (*last)[n] + x[1];
  __typeof__(*grid) copy;
  memcpy(copy, grid[1], sizeof copy);
  triple t = {x[0], x[1], x[2]};
  double s = cube[1][1][2] * copy[n] + (last - grid) * x[2] + corner(n, n + 1, grid, t);
  s += ((double (*)[m + 1])grid)[3][1] + 0.01 * x[0] * (sizeof(real[n]) + sizeof(row[2]) + sizeof(int *[n]) + sizeof(unsigned short[2][n]));
  free(grid);
  return s;
}
