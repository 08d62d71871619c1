#include <math.h>

double least(int n, const double *x) {
  double best = INFINITY;
  for (int i = 0; i < n; i++)
    if (sin(x[i]) < best) best = sin(x[i]);
  return best;
}

double a_sum_has_no_winner(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += sin(x[i]);
  return sum;
}
