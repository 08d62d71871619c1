/* Long counted loops are taped a stretch at a time, upwards and downwards, with a short last one.
 * x: 0.7 -0.4 0.9
 * value: 2.118652309498902
 * gradient: 0.10955651831 -0.21699509487 0.74808574435
 */
#include <math.h>

double f(int n, const double *x) {
  double u[n], total = 0, phase = x[2];
  for (int i = 0; i < n; i++) u[i] = x[i];
#pragma gad checkpoint
  for (int t = -7; t < 67 * n; t++) {
    double before[3] = {u[0], u[1], u[2]};
    for (int i = 0; i < n; i++) u[i] += 0.01 * sin(before[(i + 1) % 3] * x[1] + 0.1 * t);
    total += 0.01 * u[0] * u[n - 1];
  }
#pragma gad checkpoint
  for (unsigned t = 41U * n; t > 2; t--) phase += 0.01 * cos(phase * u[t % n] + total);
  return total + phase;
}
