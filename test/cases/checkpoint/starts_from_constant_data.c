/* A checkpointed loop whose first step reads constant data, and later ones its own output.
 * x: 0.7 -0.4 0.9
 * value: 1.1740338390658625
 * gradient: -0.096734321462 -0.55559817466 0.39852323034
 */
#include <math.h>

static const double rest[3] = {0.1, 0.2, 0.3};

double f(int n, const double *x) {
  double levels[2][3], others[2][3];
  const double *last = x, *other = rest;
#pragma gad checkpoint
  for (int t = 0; t < 4 * n; t++) {
    double *next = levels[t % 2], *next_other = others[t % 2];
    for (int i = 0; i < n; i++) {
      next[i] = sin(last[i] + other[(i + 1) % n]);
      next_other[i] = 0.5 * other[i] + last[i] * x[2];
    }
    last = next;
    other = next_other;
  }
  return last[0] * other[1];
}
