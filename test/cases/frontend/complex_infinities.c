/* Quotients by zero and by an infinity, and a product with one, are as C's Annex G has them.
 * x: 0.7 -0.4 1.3
 * value: 7.36
 * gradient: 1.4 -1.6 10.4
 */
#include <complex.h>
#include <math.h>

double resistance;

double f(int n, const double *x) {
  double complex shorted = resistance;
  double complex admittance = (1 + 0 * I) / shorted;
  double complex turned = admittance * (2 + 3 * I);
  double complex parallel = 1 / (admittance + 1 / (x[0] + I * x[1]));
  double total = creal(parallel) + cimag(x[0] / turned);
  total += isinf(cabs(admittance)) ? x[0] * x[0] : 0;
  total += isinf(cabs(turned)) ? 2 * x[1] * x[1] : 0;
  total += isinf(cabs(turned / (1 - I))) ? 4 * x[n - 1] * x[n - 1] : 0;
  return total + (isnan(cabs(shorted / shorted)) ? -0.21 : 0);
}
