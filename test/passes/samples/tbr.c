#include <math.h>

double cheap_and_costly(int n, const double *x) {
  double product = 1;
  for (int i = 0; i < n; i++) product *= exp(x[i] + 1);
  return product;
}

double overwritten(int n, double a) {
  double state[n];
  state[0] = a;
  for (int i = 0; i < n; i++) state[0] = state[0] * state[i];
  return state[0];
}
