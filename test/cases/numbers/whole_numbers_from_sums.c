/* Tenths are summed in a variable and in memory, and then rounded or compared. Another order of the
 * terms, or a fused product, would give other whole numbers. Some lattice points lie on the circle.
 * x: 0.7 -0.4 0.9
 * value: 145.68724056161915
 * gradient: 2438.7818842 298.8 310.8
 */
#include <math.h>

double f(int n, const double *x) {
  double total = 0, tenth[120], bins[3] = {0};
  float singles[120];
  for (int i = 0; i < 40 * n; i++) tenth[i] = 0.1, singles[i] = 0.1f * (i % 2 + 1);
  for (int count = 10; count <= 40 * n; count += 10) {
    double sum = 0, costly = 0;
    float single = 0;
    for (int i = 0; i < count; i++) {
      sum += tenth[i];
      single += singles[i];
      costly += sin(x[0] * i);
    }
    total += costly * floor(sum) + x[1] * (int)(single * 2);
  }
  for (int i = 0; i < 40 * n; i++) bins[0] += tenth[i], bins[1 + i % 2] += tenth[i];
  for (int b = 0; b < n; b++) total += x[b] * x[b] * ceil(bins[b]);
  for (int i = 0; i < 40 * n; i++) {
    if (tenth[i] * (10 * i) - i == 0) total += x[2] * x[2];
    if (cbrt(i * i * i) >= i) total += x[0] * x[1];
    if (hypot(3 * i, 4 * i) <= 5 * i) total += x[0] * x[2];
  }
  return total;
}
