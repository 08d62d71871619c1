// How well two prevailing winds explain a record of wind directions: the negative log-likelihood of
// a mixture of two von Mises distributions, per observation.
#include <math.h>

// The modified Bessel function I0, summed until its terms no longer count.
static double bessel_i0(double x) {
  double term = 1, sum = 1;
  for (int k = 1; term > 1e-17 * sum; k++) {
    term *= x * x / (4.0 * k * k);
    sum += term;
  }
  return sum;
}

// `p` holds the log-odds of the first wind, then each wind's direction and log concentration.
double wind_loss(int n, const double *p, const double *angle) {
  double share = 1 / (1 + exp(-p[0]));
  double kappa1 = exp(p[2]), kappa2 = exp(p[4]);
  double weight1 = share / (2 * M_PI * bessel_i0(kappa1));
  double weight2 = (1 - share) / (2 * M_PI * bessel_i0(kappa2));
  double loss = 0;
  for (int i = 0; i < n; i++) {
    loss -= log(weight1 * exp(kappa1 * cos(angle[i] - p[1])) +
                weight2 * exp(kappa2 * cos(angle[i] - p[3])));
  }
  return loss / n;
}
