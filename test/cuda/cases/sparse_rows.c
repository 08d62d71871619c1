/* Lanes that skip iterations, or loop for different times, around shared adjoints.
 * sizes: n=403 m=6
 * sizes: n=0 m=6
 * wrt: w[m] bias[2]
 * data: feature[n*m] length[n]%m
 */
#include <math.h>

struct pair {
  double low, high;
};

double sparse_rows(int n, int m, const double *w, const double *bias, const double *feature,
                   const int *length) {
  double loss = 0;
  for (int i = 0; i < n; i++) {
    struct pair bounds[m];
    for (int j = 0; j < m; j++) {
      bounds[j].low = w[j] - feature[i * m + j];
      bounds[j].high = w[j] * feature[i * m + j];
    }
    if (feature[i * m] < -0.5) {
      continue;
    }
    double z = feature[i * m] > 0 ? bias[0] : sin(bias[1]);
    for (int j = 0; j < length[i]; j++) {
      z += w[j] * bounds[j].low * bounds[m - 1 - j].high;
    }
    loss += log1p(exp(z));
  }
  return loss;
}
