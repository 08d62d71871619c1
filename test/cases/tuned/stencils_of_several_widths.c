/* Sums at neighbouring offsets are gathered: wide and gapped stencils, the source's own spreading,
 * and rows too short for one vector.
 * x: 0.7 -0.4 0.9
 * value: 390.9899050145418
 * gradient: 512.13223865 -1242.6407331 207.62165842
 */
#include <math.h>
#include <stdlib.h>

static double relax(int length, int n, const double *x) {
  double *u = calloc(length, sizeof *u), *v = calloc(length, sizeof *v), total = 0;
  for (int i = 0; i < length; i++) u[i] = sin(x[i % n] + 0.3 * i);
  for (int t = 0; t < 2 * n; t++) {
    for (size_t i = 8; i + 8 < (size_t)length; i++)
      v[i] = u[i] * (u[i - 8] - u[i + 8]) + x[0] * (u[i - 1] + u[i + 2]);
    for (int i = 3; i < length - 3; i++) {
      double flux = 0.1 * x[1] * v[i];
      u[i - 3] += flux;
      u[i + 1] -= flux * v[i];
    }
  }
  for (int i = 0; i < length; i++) total += u[i] * u[i] * (1 + i % 3);
  free(u);
  free(v);
  return total;
}

double f(int n, const double *x) {
  double total = 0;
  for (int length = n; length < 20 * n; length += 7) total += relax(length, n, x);
  return total;
}
