#include "support/clock.h"

#include <time.h>

int64_t gad_monotonic_nanoseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return (int64_t)now.tv_sec * 1000000000 + now.tv_nsec;
}

int64_t gad_clock_read(const gad_clock *clock) {
  if (clock->synchronize) {
    clock->synchronize(clock->synchronize_context);
  }
  return clock->now ? clock->now(clock->now_context) : gad_monotonic_nanoseconds();
}
