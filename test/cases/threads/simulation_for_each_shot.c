/* Each iteration allocates its own time levels and swaps them; one loop of them is checkpointed.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: 1.225654729814564
 * gradient: -0.22409085654 -0.35805974332 1.742253697
 */
#include <stdlib.h>

static void advance(int cells, int n, const double *x, const double *now, double *next) {
  for (int i = 1; i < cells - 1; i++)
    next[i] = now[i] + 0.1 * (1 + x[i % n] * now[i]) * (now[i - 1] - 2 * now[i] + now[i + 1]);
}

double f(int n, const double *x) {
  int cells = 7 * n;
  double total = 0;
  for (int shot = 0; shot < 6 * n; shot++) {
    double *now = calloc(cells, sizeof *now), *next = calloc(cells, sizeof *next);
    now[1 + shot] = x[shot % n];
    for (int t = 0; t < 2 * n; t++) {
      advance(cells, n, x, now, next);
      double *old = now;
      now = next, next = old;
      total += now[n] * now[n];
    }
    free(now);
    free(next);
  }
  for (int shot = 0; shot < n; shot++) {
    double *now = calloc(cells, sizeof *now), *next = calloc(cells, sizeof *next);
    now[2 + shot] = total;
#pragma gad checkpoint
    for (int t = 0; t < 3 * n; t++) {
      advance(cells, n, x, now, next);
      double *old = now;
      now = next, next = old;
    }
    total += 0.1 * now[n];
    free(now);
    free(next);
  }
  return total;
}
