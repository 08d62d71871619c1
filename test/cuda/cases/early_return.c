/* Grids on both sides of branches that only the device can decide.
 * sizes: n=403 side=1
 * sizes: n=403 side=-1
 * sizes: n=403 side=0
 * wrt: x[n]
 */
#include <math.h>

double early_return(int n, int side, const double *x) {
  double lean = side * fabs(x[0]);
  if (lean == 0) {
    return x[1] * x[2];
  }
  double sum = 0;
  if (lean > 0) {
    for (int i = 0; i < n; i++) {
      sum += exp(x[i] * lean);
    }
  } else if (x[1] * x[1] < 2) {
    for (int i = 0; i < n / side / side; i++) {
      sum += x[i] * x[i] * exp(x[3]);
    }
  }
  return log(sum);
}
