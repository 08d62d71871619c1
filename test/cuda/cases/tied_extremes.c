/* Extremes that many threads reach, where the serial loop's choice decides the gradient.
 * sizes: n=1003
 * sizes: n=33
 * sizes: n=1
 * wrt: x[n]
 */
#include <math.h>

double tied_extremes(int n, const double *x) {
  double first = -9, last = 9, backwards = -9, unbeaten = 9, top = -9, bottom = 9;
  int at_first = 0, at_last = 0, at_backwards = 0, at_unbeaten = 0, count = 0;
  for (int i = 0; i < n; i++) {
    double level = floor(3 * x[i]);
    if (level > first) {
      first = level;
      at_first = i;
    }
    if (level <= last) {
      last = level;
      at_last = i;
    }
    if (level > unbeaten) {
      unbeaten = level;
      at_unbeaten = i;
    }
    top = fmax(top, level);
    bottom = fmin(bottom, level);
    count += level > 0;
  }
  for (int i = n - 1; i >= 0; i--) {
    double level = floor(3 * x[i]);
    if (level > backwards) {
      backwards = level;
      at_backwards = i;
    }
  }
  return x[at_first] * first + 2 * x[at_last] * last + 3 * x[at_backwards] * top +
         4 * x[at_unbeaten] * bottom + count * x[0];
}
