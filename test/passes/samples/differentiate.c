#include <math.h>

double straight(double a, double b) { return sin(a) * b; }

double fused(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * x[i];
  return sum;
}

double taped(int n, double a) {
  for (int i = 0; i < n; i++) a = sin(a);
  return a;
}
