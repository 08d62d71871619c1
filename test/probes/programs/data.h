// What the two programs share. Each records a model as one step, and prints its gradient.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>

#define MODELS(X)                                                                                  \
  X(summed)                                                                                        \
  X(averaged) X(replayed) X(stepped) X(checkpointed) X(nearest) X(inputs) X(recursive) X(spoiled)

enum { SIZE = 37 };

static void fill(double *w, double *x) {
  for (int i = 0; i < SIZE; i++) {
    w[i] = sin(1 + 2.3 * i);
    x[i] = cos(0.4 + 1.7 * i);
  }
}

static gad_recorder *open_recorder(const char *path, const char *glob, long every) {
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  options.path = path;
  options.select = &glob;
  options.select_count = 1;
  options.every = every;
  return gad_recorder_create(&options, NULL);
}
