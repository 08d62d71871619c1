// A network with one hidden layer, and probes on its activations and gradients.
//
//   gadc network.c --diagnostics='hidden/*' --diagnostics='output/*'
//   cc -O2 train.c network_grad.c $(pkg-config --cflags --libs gad) -lm -o train
//   ./train run.jsonl
//
// Without --diagnostics, only the metric is left in the generated code.
#include "network.h"

#include <gad/diagnostics.h>
#include <math.h>

static void watch_hidden(const double *adjoint, size_t n) {
  for (size_t unit = 0; unit < n; unit++) {
    GAD_DIAGNOSTIC("hidden/gradient-max", fabs(adjoint[unit]), GAD_MAX);
  }
}

static void watch_output(double adjoint) {
  GAD_DIAGNOSTIC("output/gradient-mean", adjoint, GAD_MEAN);
}

static double predict(const double *weight, double x) {
  const double *slope = weight, *bias = slope + UNITS, *share = bias + UNITS;
  double hidden[UNITS], output = 0;
  for (int unit = 0; unit < UNITS; unit++) {
    hidden[unit] = tanh(slope[unit] * x + bias[unit]);
    GAD_DIAGNOSTIC("hidden/saturated", fabs(hidden[unit]) > 0.99, GAD_MEAN);
  }
  GAD_TAP_ARRAY(hidden, UNITS, watch_hidden);
  for (int unit = 0; unit < UNITS; unit++) {
    output += share[unit] * hidden[unit];
  }
  return GAD_TAP(output, watch_output);
}

#ifdef __GADC__
#pragma gad gradient wrt(weight)
#endif
double loss(int n, const double *weight, const double *x, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double residual = predict(weight, x[i]) - y[i];
    GAD_DIAGNOSTIC("output/worst-residual", fabs(residual), GAD_MAX);
    sum += residual * residual;
  }
  return GAD_METRIC("loss", sum / n, GAD_MEAN);
}
