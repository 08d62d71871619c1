/* The diagonal of a packed triangle and each of its rows are both `start + index`, with a start
 * that moves along the diagonal. One transposed copy cannot serve the two.
 * x: 0.7 -0.4 0.9
 * value: 15.651842600919668
 * gradient: -133.63009745 114.11424645 -6.3893070351
 */
#include <math.h>

enum { COUNT = 37 };

double f(int n, const double *x) {
  int size = n * (n + 1) / 2;
  double factors[COUNT * size], total = 0;
  for (int at = 0; at < COUNT * size; at++) factors[at] = x[at % n] + 0.01 * at;
  for (int i = 0; i < COUNT; i++) {
    for (int k = 0; k < n; k++) {
      const double *row = factors + i * size + k * (k + 1) / 2;
      double sum = row[k] * x[k];
      for (int l = 0; l < k; l++) sum += row[l] * x[l];
      total += exp(sin(sum)) * cos(sum);
    }
  }
  return total;
}
