#include <math.h>

double likelihood(int n, const double *x) {
  double level = 1, sum = 0;
  for (int i = 0; i < n; i++) {
    level = 0.5 * level + x[i];
    sum += log(level) + exp(level);
  }
  return sum;
}
