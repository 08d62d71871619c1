// The three cases take turns, so that a busy machine slows them alike.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>
#include <time.h>

#include "plain.h"
#include "probed.h"

enum { SAMPLES = 1024, INPUTS = 32, UNITS = 64, ROUNDS = 500 };
typedef enum { WITHOUT_PROBES, UNSAMPLED, SAMPLED, CASE_COUNT } Case;

static double w1[UNITS * INPUTS], b1[UNITS], w2[UNITS], feature[SAMPLES * INPUTS], target[SAMPLES];
static double d_w1[UNITS * INPUTS], d_b1[UNITS], d_w2[UNITS];

static double microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return 1e6 * (double)now.tv_sec + 1e-3 * (double)now.tv_nsec;
}

static void fill(double *array, int length) {
  for (int index = 0; index < length; index++) {
    array[index] = 0.3 * sin(1.7 * index + length);
  }
}

int main(void) {
  fill(w1, UNITS * INPUTS);
  fill(b1, UNITS);
  fill(w2, UNITS);
  fill(feature, SAMPLES * INPUTS);
  fill(target, SAMPLES);
  gad_recorder_options options;
  gad_recorder_options_defaults(&options, sizeof options);
  options.select = (const char *[]){"*"};
  options.select_count = 1;
  options.every = 2;
  gad_recorder *recorder = gad_recorder_create(&options, NULL);
  gad_recorder_use(recorder);

  double best[CASE_COUNT] = {INFINITY, INFINITY, INFINITY};
  for (int turn = 0; turn < ROUNDS * CASE_COUNT; turn++) {
    Case which = turn % CASE_COUNT;
    gad_recorder_begin_step(recorder, which != SAMPLED);
    double start = microseconds();
    (which == WITHOUT_PROBES ? plain_grad : probed_grad)(SAMPLES, INPUTS, UNITS, w1, b1, w2,
                                                         feature, target, d_w1, d_b1, d_w2);
    best[which] = fmin(best[which], microseconds() - start);
    gad_recorder_flush(recorder);
  }
  printf("not selected %.0f us, unsampled step %.0f us, sampled step %.0f us\n",
         best[WITHOUT_PROBES], best[UNSAMPLED], best[SAMPLED]);
  return gad_recorder_destroy(recorder, NULL) != GAD_OK;
}
