/* A checkpointed loop reads tables whose block has ended before the reverse sweep starts.
 * x: 0.7 -0.4 0.9
 * value: 0.7549832836671339
 * gradient: -0.16231893589 -1.2881733957 0
 */
#include <math.h>

double f(int n, const double *x) {
  double level = x[0];
  if (x[2] > 0) {
    double rising[5 * n], falling[5 * n];
    for (int i = 0; i < 5 * n; i++) rising[i] = x[1] * i, falling[i] = cos(i);
    const double *gain = rising, *other = falling;
#pragma gad checkpoint
    for (int t = 0; t < 5 * n; t++) {
      level = sin(level + 0.1 * gain[t]) + 0.1 * level;
      const double *swap = gain;
      gain = other;
      other = swap;
    }
  }
  double powers[40 * n];
  powers[0] = level;
  for (int i = 1; i < 40 * n; i++) powers[i] = sin(powers[i - 1]) + 0.1 * level;
  return powers[40 * n - 1] * powers[n];
}
