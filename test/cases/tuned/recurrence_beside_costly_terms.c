/* A variance recurrence beside terms that move to a loop of their own, and a sum that cannot.
 * x: 0.7 -0.4 0.9
 * value: 46.92177935936626
 * gradient: 41.300036683 48.480596169 85.466681863
 */
#include <math.h>

double f(int n, const double *x) {
  double variance = 1, likelihood = 0, logged = 0, trace[64];
  for (int t = 1; t < 17 * n; t++) {
    double shock = x[t % n] * (t % 5 - 2), before = variance;
    variance = 0.1 + 0.2 * shock * shock + 0.5 * x[0] * variance;
    if (t % 7) likelihood += log(variance) + shock * shock / before;
    if (t % 3 == 0) {
      trace[t / 3] = variance;
      logged += sin(variance);
    }
  }
  for (int t = 19 * n; t > 0; t--) {
    variance = 0.9 * variance + 0.1 * x[t % n];
    likelihood += exp(-variance * variance);
  }
  return likelihood * variance + logged * trace[4];
}
