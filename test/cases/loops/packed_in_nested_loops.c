/* Strided sums are packed for an inner nest, and the loop round it reads them back.
 * x: 0.7 -0.4 0.9
 * value: 115.1185013248457
 * gradient: 13.824768404 -5.0806106554 23.194875382
 */
#include <math.h>

double f(int n, const double *x) {
  int count = 11 * n;
  double p[3 * count], total = 0;
  for (int i = 0; i < 3 * count; i++) p[i] = sin(i);
  for (int t = 0; t < n; t++) {
    double phase = t;
    for (int k = 0; k < n; k++) {
      phase = sin(phase + k);
      for (int j = 0; j < count; j++) p[3 * j] += 0.1 * sin(phase * j);
    }
    for (int j = 0; j < count; j++) total += exp(p[3 * j] * x[t]);
  }
  return total;
}
