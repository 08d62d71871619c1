// Records the models without gadc: diagnostics by the header's own macros, and each tapped adjoint
// by nudging that one value.
#define GAD_RECORD
#include "data.h"

static long firings, nudged;
static double step;

static double nudge(void) {
  return firings++ == nudged ? step : 0;
}

static double *nudge_array(const double *array, size_t n) {
  for (size_t k = 0; k < n; k++) {
    ((double *)array)[k] += nudge();
  }
  return (double *)array;
}

static double nudge_value(double value) {
  return value + nudge();
}

#undef GAD_TAP
#undef GAD_TAP_ARRAY
#define GAD_TAP(x, callback) nudge_value(x)
#define GAD_TAP_ARRAY(pointer, n, callback) nudge_array(pointer, n)
#define TAP_LATER_USES(place, callback) ((place) += nudge())
#include "models.c" // NOLINT(bugprone-suspicious-include): with the macros above

typedef double Model(int, const double *, const double *);

static double evaluate(Model *model, long firing, int input, double amount) {
  double w[SIZE], x[SIZE];
  fill(w, x);
  w[input < 0 ? 0 : input] += input < 0 ? 0 : amount;
  firings = 0, nudged = firing, step = amount;
  return model(SIZE, w, x);
}

static double slope(Model *model, long firing, int input) {
  gad_recorder *recorder = gad_recorder_use(NULL);
  double rise = evaluate(model, firing, input, 1e-6) - evaluate(model, firing, input, -1e-6);
  gad_recorder_use(recorder);
  return rise / 2e-6;
}

static void run(gad_recorder *recorder, long index, Model *model) {
  gad_recorder_begin_step(recorder, index);
  printf("%.17g", evaluate(model, -1, -1, 0));
  for (long firing = 0, count = firings; firing < count; firing++) {
    see(slope(model, firing, -1));
  }
  gad_recorder_flush(recorder);
  for (int input = 0; input < SIZE; input++) {
    printf(" %.17g", slope(model, -1, input));
  }
  puts("");
}

int main(void) {
  gad_recorder *recorder = open_recorder("reference.jsonl", "*", 1);
  gad_recorder_use(recorder);
  long index = 0;
#define RUN(name) run(recorder, index++, name);
  MODELS(RUN)
  return gad_recorder_destroy(recorder, NULL) != GAD_OK;
}
