/* Maths functions that return through pointers, or return integers.
 * x: 0.7 -0.4 1.3 0.25
 * value: 36.89261246806592
 * gradient: 22.149572413 16.433812349 30.691342365 -20.659673516
 */
#define _GNU_SOURCE
#include <math.h>
#include <stdlib.h>
double f(int n, const double *x) {
  double sine, cosine, whole, s = 0;
  int quotient, sign;
  for (int i = 0; i < n; i++) {
    sincos(x[i], &sine, &cosine);
    s += sine * x[0] + cosine * modf(3.1 * x[i], &whole);
    s += whole * x[1] + remquo(5.3 * x[i], x[3] + 0.013, &quotient);
    s += quotient * x[2] + lgamma_r(x[i], &sign);
    s += sign * x[3] + (lround(3 * x[i]) + ilogb(x[i] * 1.1) + abs(i - 2)) * x[0] + scalbn(x[i], i);
    s += j0(x[i]) + j1(x[i]) + y0(x[2]) + y1(x[0]) + jn(3, x[i]) + exp10(x[i]) * 0.1 + (double)fabsl(x[i]);
  }
  return s;
}
