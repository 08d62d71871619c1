#include <math.h>

/* For x > 0: steps up to where the asymptotic series is exact enough. */
static long double gad_polygamma_positive(int order, long double x) {
  static const long double bernoulli[] = {
      1.0L / 6,       -1.0L / 30, 1.0L / 42,      -1.0L / 30,     5.0L / 66,
      -691.0L / 2730, 7.0L / 6,   -3617.0L / 510, 43867.0L / 798, -174611.0L / 330};
  long double steps = 0;
  for (; x < 20.0L + order; x++) {
    steps += powl(x, -order - 1);
  }
  long double series = 1 / (2 * x);
  long double factor = 1 / (order + 0.0L + !order);
  for (int k = 1; k <= 10; k++) {
    long double rising = (2.0L * k + order - 2) * (2 * k + order - 1);
    factor *= (rising ? rising : 1) / ((2 * k - 1) * (2 * k) * x * x);
    series += bernoulli[k - 1] * factor;
  }
  if (order == 0) {
    return logl(x) - series - steps;
  }
  return (order % 2 ? 1 : -1) * tgammal(order + 1) *
         (steps + (1.0L / order + series) * powl(x, -order));
}

/* The derivative of lgamma of order `order` + 1. */
static long double gad_polygamma(long double order, long double x) {
  const long double pi = 3.14159265358979323846264338327950288L;
  if (!(order >= 0 && order <= 1000000) || isnan(x) || (x <= 0 && x == floorl(x))) {
    return NAN;
  }
  int n = (int)order;
  if (x > 0) {
    return gad_polygamma_positive(n, x);
  }
  /* Reflection. The derivatives of the cotangent are themselves two polygammas in (0, 1). */
  long double sign = n % 2 ? -1 : 1;
  long double mirrored = sign * gad_polygamma_positive(n, 1 - x);
  if (n == 0) {
    return mirrored - pi / tanl(pi * (x - rintl(x)));
  }
  return mirrored + (gad_polygamma_positive(n, x - floorl(x)) -
                     sign * gad_polygamma_positive(n, ceill(x) - x));
}
