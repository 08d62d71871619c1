// A stream whose text a test can read, and a clock that it can set.
#ifndef TEST_RUNTIME_CAPTURE_H
#define TEST_RUNTIME_CAPTURE_H

#include "support/check.h"

typedef struct Capture {
  FILE *stream;
  char text[4096];
} Capture;

static inline FILE *capture_begin(Capture *capture) {
  capture->text[0] = '\0';
  capture->stream = fmemopen(capture->text, sizeof capture->text, "w");
  require(capture->stream, "no memory stream");
  return capture->stream;
}

static inline const char *capture_end(Capture *capture) {
  fclose(capture->stream);
  return capture->text;
}

typedef struct FakeClock {
  int64_t now;
  int readings;
  int synchronizations;
} FakeClock;

static inline int64_t read_fake_clock(void *context) {
  FakeClock *clock = context;
  assert_int_equal(++clock->readings, clock->synchronizations);
  return clock->now;
}

static inline void synchronize_fake_clock(void *context) {
  ((FakeClock *)context)->synchronizations++;
}

static inline gad_clock hooks_of(FakeClock *clock) {
  return (gad_clock){read_fake_clock, clock, synchronize_fake_clock, clock};
}

#endif
