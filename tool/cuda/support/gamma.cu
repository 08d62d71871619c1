namespace {

/* For x > 0: steps up to where the asymptotic series is exact enough. */
__device__ inline double gad_polygamma_positive(int order, double x) {
  const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                              5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
  double steps = 0;
  for (; x < 20.0 + order; x++) {
    steps += order ? pow(x, -order - 1.0) : 1 / x;
  }
  double series = 1 / (2 * x);
  double factor = 1.0 / (order + !order);
  for (int k = 1; k <= 8; k++) {
    double rising = (2.0 * k + order - 2) * (2 * k + order - 1);
    factor *= (rising != 0 ? rising : 1) / ((2 * k - 1) * (2 * k) * x * x);
    series += bernoulli[k - 1] * factor;
  }
  if (order == 0) {
    return log(x) - series - steps;
  }
  return (order % 2 ? 1 : -1) * tgamma(order + 1.0) *
         (steps + (1.0 / order + series) * pow(x, (double)-order));
}

/* The derivative of lgamma of order `order` + 1. */
__device__ inline double gad_polygamma(double order, double x) {
  if (!(order >= 0 && order <= 100) || x != x || (x <= 0 && x == floor(x))) {
    return NAN;
  }
  int n = (int)order;
  if (x > 0) {
    return gad_polygamma_positive(n, x);
  }
  /* Reflection. The derivatives of the cotangent are themselves two polygammas in (0, 1). */
  double sign = n % 2 ? -1 : 1;
  return sign * (gad_polygamma_positive(n, 1 - x) - gad_polygamma_positive(n, ceil(x) - x)) +
         gad_polygamma_positive(n, x - floor(x));
}

} // namespace
