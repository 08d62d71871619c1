// A peak on a falling background.
#include "model.h"

#include <math.h>

double misfit(int count, const double *p, const struct point *points, double *residuals) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    double z = (points[i].energy - p[CENTRE]) / p[WIDTH];
    double rate = p[HEIGHT] * exp(-0.5 * z * z) + p[BACKGROUND] * exp(-p[DECAY] * points[i].energy);
    double residual = (rate - points[i].rate) / points[i].error;
    residuals[i] = residual;
    sum += residual * residual;
  }
  return sum / 2;
}
