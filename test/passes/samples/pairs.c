// gadc: --wrt x
#include <math.h>

double vertices(int n, const int *from, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += exp(x[2 * from[i]] * x[2 * from[i] + 1]);
  return sum;
}
