/* So few lanes take the branch, or stay in the loop, that lanes give way to the scalar loop part
 * of the way through, with sums, slots and a maximum under way.
 * x: 0.7 -0.4 0.9
 * value: 225.42678284110792
 * gradient: 288.87071359 27.333875313 -16.674006877
 */
#include <math.h>

double f(int n, const double *x) {
  double sum = 0, best = -1;
  for (int i = 3; i < 100 * n; i++) {
    double z = 0;
    if (i % 17 == 0) {
      for (int j = 0; j < n; j++) z += sin(x[j] * i / 100 + j);
    }
    sum += z;
    best = fmax(best, cos(i));
  }
  for (int i = 100 * n; i > 0; i--) {
    double state = x[0];
    for (int t = 0; t < (i % 19 ? 0 : 9); t++) state = sin(state * x[1] + i);
    sum += state;
  }
  return sum * best;
}
