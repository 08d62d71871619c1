/* fmax ignores the square root of a negative number, so its NaN tangent must be ignored too.
 * x: 4 -1 0.25
 * value: 3.2
 * gradient: 0.25 0 0
 */
#include <math.h>

double f(int n, const double *x) {
  double s = 0;
  for (int i = 0; i < n; i++) {
    s += fmax(sqrt(x[i]), 0.6);
  }
  return s;
}
