/* A recursive helper gets the caller's array as both its source and its target.
 * flags: --fn f --wrt x --length x[n]
 * at: n=37, m=3
 */
#include <math.h>

__attribute__((noinline)) static void blend(int n, int m, const double *p, double *q, int depth) {
  for (int i = n - 1; i >= 0; i--) {
    q[i] = 0.5 * (p[i] - 0.6 * p[i % m]);
  }
  if (depth) {
    blend(n, m, q, q, depth - 1);
  }
}

double f(int n, int m, const double *x) {
  double a[70], s = 0;
  blend(n, m, x, a, 2);
  for (int i = 0; i < n; i++) {
    s += sin(a[i]);
  }
  return s;
}
