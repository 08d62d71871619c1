/* Checkpointed loops within each other, within a taped loop, and in a function that stays a call.
 * x: 0.7 -0.4 0.9
 * value: 13.86855637205035
 * gradient: -8.7267304258 5.3956573063 13.753761819
 */
#include <math.h>

__attribute__((noinline)) static double relax(int n, double a, double b) {
  double u[n + 2];
  for (int i = 0; i < n + 2; i++) u[i] = a * i;
#pragma gad checkpoint
  for (int t = 0; t < 3 * n; t++)
    for (int i = 1; i <= n; i++) u[i] += 0.2 * b * sin(u[i - 1] - u[i + 1] * u[i]);
  return u[1] * u[n];
}

double f(int n, const double *x) {
  double u[n], m[n * n], total = 0;
  for (int i = 0; i < n; i++) u[i] = x[i];
  for (int i = 0; i < n * n; i++) m[i] = 0.3 * sin(x[i % n] + i);
  for (int round = 0; round < n; round++) {
    double before = u[round] * u[0];
#pragma gad checkpoint snapshots(2)
    for (int t = 0; t < 2 * n; t++) {
      for (int i = 0; i < n; i++) {
        double sum = 0;
        for (int j = 0; j < n; j++) sum += m[i * n + j] * u[j];
        u[i] = 0.8 * u[i] + sin(sum);
      }
#pragma gad checkpoint
      for (int k = 0; k < t; k++) u[k % n] += 0.1 * cos(u[(k + 1) % n] * before);
      total += 0.1 * relax(n, u[0], x[1]);
    }
    m[round] *= u[1];
    total += relax(n + round, u[2], before);
  }
  return total + u[0];
}
