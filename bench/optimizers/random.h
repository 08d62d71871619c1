// Random numbers that are the same everywhere, from a 64-bit linear congruential generator.
#ifndef BENCH_OPTIMIZERS_RANDOM_H
#define BENCH_OPTIMIZERS_RANDOM_H

#include <math.h>
#include <stdint.h>

// Strictly between 0 and 1.
static inline double uniform(uint64_t *state) {
  *state = *state * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
  return ((double)(*state >> 12) + 0.5) * 0x1p-52;
}

static inline double normal(uint64_t *state) {
  double radius = sqrt(-2 * log(uniform(state)));
  return radius * cos(6.283185307179586 * uniform(state));
}

#endif
