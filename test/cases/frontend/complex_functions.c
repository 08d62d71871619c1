/* Every function of complex.h, in each quadrant and in all precisions.
 * x: 0.7 -0.4 1.3 0.25
 * value: 3.705903940606137
 * gradient: -2.9514413734 5.304214084 0.11213964208 1.2322038298
 */
#include <complex.h>
#ifndef CMPLX /* glibc has it only for GCC. */
#define CMPLX(re, im) __builtin_complex((double)(re), (double)(im))
#endif
static const double complex shift = 0.5 - 0.25 * I;
double f(int n, const double *x) {
  double complex total = 0, values[2] = {shift, 1 / shift};
  for (int i = 0; i < n; i++) {
    double complex z = CMPLX(i & 1 ? x[i] : -x[i], i & 2 ? x[0] : x[1]);
    total += cexp(z) + clog(z) + csqrt(z) + cpow(z, values[i & 1]) + csin(z) * ccos(z) + ctan(z);
    total += csinh(z) - ccosh(z) * ctanh(z) + casin(z) + 2 * cacos(z) + catan(z) / cproj(z);
    total += casinh(z) * cacosh(z) + catanh(z) + carg(z) + (double complex)csqrtl(z);
    __imag__ values[0] += x[i];
    total /= z == shift ? 1 : ~z + 2;
  }
  return creal(total) + 0.3 * cimag(total);
}
