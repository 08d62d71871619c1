/* One, two and three snapshots, downward and empty loops, and state that is overwritten afterwards.
 * x: 0.7 -0.4 0.9
 * value: 0.5123181686359602
 * gradient: 0.046236183158 0.35061575937 22.169348711
 */
#include <math.h>

double f(int n, const double *x) {
  double u[20], gain[20], a = x[0], b = x[1];
  for (int i = 0; i < 20; i++) u[i] = x[i % n], gain[i] = 0.3 * cos(i * x[2]);
#pragma gad checkpoint snapshots(1)
  for (int t = 0; t < 3 * n; t++) a = sin(a + b * t);
#pragma gad checkpoint snapshots(2)
  for (int t = 6 * n; t > 0; t--) u[t] = u[t - 1] * gain[t] + sin(u[t + 1] * a);
#pragma gad checkpoint snapshots(3)
  for (int t = 0; t < 11 * n; t++)
    for (int i = 1; i < 20; i++) u[i] += gain[i] * sin(u[i - 1] - u[i]);
#pragma gad checkpoint
  for (int t = n; t < 2; t++) b *= u[t];
  for (int i = 0; i < 20; i++) gain[i] = u[i] * b;
  return gain[4] + gain[19] * a;
}
