/* A checkpointed stencil whose two time levels swap, with a sum beside it.
 * x: 0.7 -0.4 0.9
 * value: -0.0436963240128824
 * gradient: 0.39440132672 -0.18131233863 0.11412757246
 */
#include <math.h>
#include <stdlib.h>

double f(int n, const double *x) {
  int cells = 7 * n;
  double *now = malloc(cells * sizeof *now), *next = calloc(cells, sizeof *next), energy = 0;
  for (int i = 0; i < cells; i++) now[i] = sin(x[i % n] + i);
#pragma gad checkpoint
  for (int t = 0; t < 13 * n; t++) {
    for (int i = 1; i < cells - 1; i++)
      next[i] = now[i] + 0.2 * x[0] * tanh(now[i - 1] - 2 * now[i] + now[i + 1]);
    double *swap = now;
    now = next;
    next = swap;
    energy += now[t % cells] * now[3];
  }
  double result = energy + now[5] * next[6];
  free(now);
  free(next);
  return result;
}
