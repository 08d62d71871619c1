/* A function that is not inlined, so that its two halves share a tape, called in several places.
 * sizes: n=141
 * wrt: x[n] y[n]
 */
#include <math.h>

__attribute__((noinline)) static double folded(int n, const double *v) {
  double state = v[0];
  for (int i = 1; i < n; i++) {
    state = sin(state * v[i]) + v[i];
  }
  return state * state;
}

double split_calls(int n, const double *x, const double *y) {
  double sum = folded(n, x) * folded(n / 2, y);
  for (int i = 0; i < 20; i++) {
    sum += folded(3, x + i) * y[i];
  }
  return sum;
}
