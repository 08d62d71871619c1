/* Rows that both sweeps read, transposed once; and records that a triangular nest packs by member.
 * x: 0.7 -0.4 0.9
 * value: 69.70122170122089
 * gradient: -8.4501931143 9.218206651 -7.1222499119
 */
#include <math.h>
#include <stdlib.h>

double f(int n, const double *x) {
  int count = 23 * n;
  double *data = malloc(count * n * sizeof *data), *points = malloc(2 * count * sizeof *points);
  double loss = 0, energy = 0;
  for (int i = 0; i < count * n; i++) data[i] = sin(i);
  for (int i = 0; i < 2 * count; i++) points[i] = x[i % n] * cos(i);
  for (int i = 0; i < count; i++) {
    double z = 0;
    for (int j = 0; j < n; j++) z += x[j] * data[i * n + j];
    loss += log(1 + exp(z));
  }
  for (int i = 0; i < count; i++)
    for (int j = i + 1; j < count; j++) {
      double across = points[2 * i] - points[2 * j], up = points[2 * i + 1] - points[2 * j + 1];
      energy += 1 / (across * across + up * up + 0.5);
    }
  free(data);
  free(points);
  return loss + 0.01 * energy;
}
