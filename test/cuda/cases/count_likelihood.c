/* Gamma functions on both sides of zero, a constant table, and an assertion.
 * sizes: n=203
 * wrt: shape[2]
 * data: count[n]%9
 */
#include <assert.h>
#include <math.h>

double count_likelihood(int n, const double *shape, const int *count) {
  static const double exposure[4] = {[1] = 0.5, [3] = 2};
  assert(n > 0 && count[0] >= 0);
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += lgamma(count[i] - 3 + shape[0]) + exposure[i % 4] * tgamma(2 + shape[1]);
  }
  return sum;
}
