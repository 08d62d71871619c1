// Objectives with probes in each kind of place that the reverse sweep treats differently.
#include <gad/diagnostics.h>
#include <math.h>
#include <stdlib.h>

// The reference build defines its own.
#ifndef TAP_LATER_USES
#define TAP_LATER_USES(place, callback) GAD_TAP(place, callback)
#endif

static void see(double adjoint) {
  GAD_DIAGNOSTIC("adjoint/sum", adjoint, GAD_SUM);
  GAD_DIAGNOSTIC("adjoint/square", adjoint * adjoint, GAD_MEAN);
  GAD_DIAGNOSTIC("adjoint/least", adjoint, GAD_MIN);
}

static void see_all(const double *adjoint, size_t n) {
  for (size_t k = 0; k < n; k++) {
    see(adjoint[k]);
  }
}

static double unit(double z) {
  return GAD_TAP(tanh(GAD_DIAGNOSTIC("z", z, GAD_MAX, "layer", "hidden")), see);
}

double summed(int n, const double *w, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double r = GAD_TAP(w[0] * x[i], see) + unit(w[1] * x[i]) - 1;
    if (r < -1) {
      GAD_DIAGNOSTIC("low", r, GAD_MAX, "sensor", 2);
    }
    sum += GAD_METRIC("square", r * r, GAD_MEAN);
  }
  return sum;
}

double averaged(int n, const double *w, const double *x) {
  double *hidden = malloc(5 * sizeof *hidden), sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < 5; j++) {
      hidden[j] = sin(w[j] * x[i]);
    }
    const double *h = GAD_TAP_ARRAY(hidden, 5, see_all);
    double output = 0;
    for (int j = 0; j < 5; j++) {
      output += h[j] * w[j + 1];
    }
    sum += output * output;
  }
  free(hidden);
  return GAD_TAP(sum, see) / n;
}

double replayed(int n, const double *w, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      sum += GAD_DIAGNOSTIC("term", exp(unit(w[j] * x[i])), GAD_SUM);
    }
  }
  return log(sum);
}

double stepped(int n, const double *w, const double *x) {
  static const char *const halves[] = {"even", "odd"};
  double state = w[0];
  for (int i = 0; i < n; i++) {
    state = sin(state * w[1] + x[i]);
    TAP_LATER_USES(state, see);
    GAD_DIAGNOSTIC("state", state, GAD_MEAN, "half", halves[i % 2], "third", i % 3);
    if (i > 20) {
      break;
    }
  }
  return state * state;
}

__attribute__((noinline)) static double drift(double state) {
  return 0.1 * unit(state);
}

double checkpointed(int n, const double *w, const double *x) {
  double state = w[0], pair[2] = {w[2], w[3]};
#ifdef __GADC__
#pragma gad checkpoint snapshots(3)
#endif
  for (int i = 0; i < n; i++) {
    state = GAD_DIAGNOSTIC("visits", unit(state * w[1] + x[i]), GAD_SUM) + drift(state);
    pair[i % 2] = sin(state * GAD_TAP_ARRAY(pair, 2, see_all)[1 - i % 2]);
    state += pair[i % 2];
  }
  return state * state;
}

double nearest(int n, const double *w, const double *x) {
  double best = INFINITY, tapped = INFINITY;
  for (int i = 0; i < n; i++) {
    best = fmin(best, GAD_DIAGNOSTIC("distance", fabs(w[i] - x[i]), GAD_SUM));
  }
  for (int i = 0; i < n; i++) {
    tapped = fmin(tapped, GAD_TAP(w[i] * x[i], see));
  }
  return best + tapped;
}

double inputs(int n, const double *w, const double *x) {
  double sum = 0, copy[3] = {x[0], x[1], x[2]};
  for (int i = 0; i < n; i++) {
    sum += w[i] * w[i];
  }
  GAD_TAP_ARRAY(w + 1, n - 1, see_all);
  GAD_TAP_ARRAY(copy, 3, see_all);
  TAP_LATER_USES(copy[1], see);
  for (int i = 0; i < n; i++) {
    sum += sin(w[i] * GAD_TAP(x[i], see)) * copy[i % 3];
  }
  return sum;
}

static double halves(int n, const double *w) {
  GAD_DIAGNOSTIC("calls", n, GAD_SUM);
  return n == 1 ? unit(*w) : halves(n / 2, w) + sin(halves(n - n / 2, w + n / 2));
}

double recursive(int n, const double *w, const double *x) {
  return halves(n, w) * x[0];
}

double spoiled(int n, const double *w, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    GAD_DIAGNOSTIC("root/most", i == 3 ? NAN : x[i], GAD_MAX);
    GAD_DIAGNOSTIC("root/least", i == 3 ? NAN : x[i], GAD_MIN);
    GAD_DIAGNOSTIC("odd \"name\" $0?\n", x[i], GAD_MIN);
    if (x[i] > 5) {
      GAD_DIAGNOSTIC("never", x[i], GAD_MAX);
    }
    sum += w[i] * x[i];
  }
  return sum;
}
