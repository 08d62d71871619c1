#include <math.h>

double sampled(int n, const double *x) {
  unsigned state = 1;
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += exp(x[i] * (state = state * 69069 + 1)) * sin(x[i]);
  return sum;
}
