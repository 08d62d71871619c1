// The negative log-likelihood of Weibull lifetimes, per unit. A unit that had not failed when the
// study ended tells only that it lasted that long. Logarithms keep both parameters positive.
#include <math.h>

double weibull(int count, double log_shape, double log_scale, const double *hours,
               const int *failed) {
  double shape = exp(log_shape);
  double sum = 0;
  for (int unit = 0; unit < count; unit++) {
    double log_hazard_so_far = shape * (log(hours[unit]) - log_scale);
    sum += exp(log_hazard_so_far);
    if (failed[unit]) {
      sum -= log_shape + log_hazard_so_far - log(hours[unit]);
    }
  }
  return sum / count;
}
