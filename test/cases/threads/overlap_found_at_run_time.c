/* Sums that the same loop reads back at a lag known only at run time cannot wait in copies.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: -0.9790330804480469
 * gradient: -1.0880140142 0 0
 */
#include <math.h>

double f(int n, const double *x) {
  int count = 40 * n, lag = n;
  double y[count + 2 * lag];
  for (int i = 0; i < count + 2 * lag; i++) y[i] = sin(x[i % n] + i);
  for (int i = 0; i < count; i++) {
    double flow = 0.3 * sin(y[i]);
    y[i + lag] += flow;
    y[i + 2 * lag] += x[0] * flow;
  }
  return y[count] * y[count + lag];
}
