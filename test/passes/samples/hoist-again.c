// gadc: --wrt x
#include <math.h>

double divided(int n, const double *x, double scale) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(x[i] / scale);
  return sum;
}
