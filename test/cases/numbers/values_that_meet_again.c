/* Extremes are kept, and then met by the same value computed afresh: under a power, a root and an
 * arc cosine, and in a test by >=. No test for equality says that their last bits matter.
 * x: 0.11 0.46 0.81 0.30 0.65 0.14 0.49 0.84 0.33 0.68 0.16 0.52 0.87 0.35 0.70 0.19 0.54 0.89 0.38 0.73 0.22 0.57 0.92
 * value: 750.7922603328249
 * gradient: -1717.069559 51.72790806 445.5736108 -43.430027888 164.66889191 -82.740818506 66.792332225 573.69474882 -29.501577806 255.01085083 -71.188392835 83.679125644 650.68414004 -2.937216703 273.78333685 -29.76914325 101.720711 680.59503061 37.635935152 297.93685843 8.1862878108 116.59940493 757.19522562
 * tolerance: 1e-6
 */
#include <math.h>

static double dot(int m, const double *x, int shift) {
  double sum = 0;
  for (int j = 0; j < m; j++) sum += x[shift + j] * x[j];
  return sum;
}

__attribute__((noinline)) static double score(double a, int round) {
  return exp(a * (1 + 0.1 * round) + 0.3);
}

double f(int n, const double *x) {
  double total = 0;
  for (int round = 0; round < 12; round++) {
    double least = INFINITY, most = 0;
    for (int i = 0; i < n; i++) least = fmin(least, sinh(x[i] * (1 + 0.1 * round) + 0.3));
    for (int i = 0; i < n; i++) total += pow(sinh(x[i] * (1 + 0.1 * round) + 0.3) - least, 2.5);
    for (int i = 0; i < n; i++) most = fmax(most, exp(x[i] * (1 + 0.1 * round) + 0.3));
    for (int i = 0; i < n; i++)
      if (score(x[i], round) >= most) total += x[i];
  }
  for (int m = 8; m <= n - 6; m++) {
    double best = 0;
    for (int i = 0; i < 6; i++)
      if (dot(m, x, i) > best) best = dot(m, x, i);
    for (int i = 0; i < 6; i++) total += pow(best - dot(m, x, i), 2.5);
  }
  return total;
}
