// gadc: --wrt x -fno-vectorize
#include <math.h>

double guarded(int n, const double *x, double scale) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    if (x[i] > 0) sum += x[i] * log(scale);
  return sum;
}
