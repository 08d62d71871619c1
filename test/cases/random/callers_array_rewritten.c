/* Every iteration of a helper's outer loop updates the same few elements of the caller's block.
 * flags: --fn f --wrt x --length x[n]
 * at: n=37, m=3
 */
#include <math.h>
#include <stdlib.h>

__attribute__((noinline)) static void relax(int n, int m, double *q) {
  for (int i = 0; i < n; i++) {
    for (int j = m - 1; j >= 0; j--) {
      q[j] = sin(q[j]);
    }
  }
}

double f(int n, int m, const double *x) {
  double *a = malloc(n * sizeof *a), s = 0;
  for (int i = 0; i < n; i++) {
    a[i] = x[i];
  }
  relax(n, m, a);
  for (int i = 0; i < n; i++) {
    s += a[i];
  }
  free(a);
  return s;
}
