// Larger problems of the kinds that people fit, on synthetic data.
#ifndef BENCH_OPTIMIZERS_FITS_H
#define BENCH_OPTIMIZERS_FITS_H

#include <stddef.h>
#include <stdint.h>

#include "task.h"

typedef struct Fit {
  const char *name;
  // Draws new data, which replace those of every earlier task.
  Task (*draw)(uint64_t *random);
} Fit;

extern const Fit fits[];
extern const size_t fit_count;

#endif
