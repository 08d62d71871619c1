/* Residuals of two curve fits with ten parameters each. */
#include <math.h>

/* Three peaks on a flat background. */
void peaks(int m, const double p[10], const double *t, const double *y, double *r) {
  for (int i = 0; i < m; i++) {
    double model = p[9];
    for (int peak = 0; peak < 3; peak++) {
      double z = (t[i] - p[3 * peak + 1]) / p[3 * peak + 2];
      model += p[3 * peak] * exp(-0.5 * z * z);
    }
    r[i] = model - y[i];
  }
}

/* So cheap that writing the matrix takes longer than computing it. */
void polynomial(int m, const double p[10], const double *t, const double *y, double *r) {
  for (int i = 0; i < m; i++) {
    double model = 0;
    for (int power = 9; power >= 0; power--) {
      model = model * t[i] + p[power];
    }
    r[i] = model - y[i];
  }
}
