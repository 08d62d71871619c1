// What the small programs in these tests use to judge a derivative.
#ifndef GADC_TEST_PROJECTS_CHECKS_H
#define GADC_TEST_PROJECTS_CHECKS_H

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static inline void require(int holds, const char *text, double got, double expected) {
  if (!holds) {
    fprintf(stderr, "%s: got %.12g, expected %.12g\n", text, got, expected);
    exit(1);
  }
}

static inline void require_close(const char *text, double got, double expected) {
  require(fabs(got - expected) <= 1e-6 * (1 + fabs(expected)), text, got, expected);
}

#define CHECK(condition) require(condition, #condition, 0, 1)
#define CLOSE(got, expected) require_close(#got, got, expected)

// Compares an array with the numbers that follow it.
#define HOLDS(array, ...)                                                                          \
  do {                                                                                             \
    const double expected_[] = {__VA_ARGS__};                                                      \
    for (size_t index_ = 0; index_ < sizeof expected_ / sizeof *expected_; index_++) {             \
      require_close(#array, (array)[index_], expected_[index_]);                                   \
    }                                                                                              \
  } while (0)

// Compares `got` with the central difference of `expression` in `variable`.
#define SLOPE(got, expression, variable)                                                           \
  do {                                                                                             \
    const double middle_ = (variable);                                                             \
    (variable) = middle_ + 1e-6;                                                                   \
    const double above_ = (expression);                                                            \
    (variable) = middle_ - 1e-6;                                                                   \
    const double below_ = (expression);                                                            \
    (variable) = middle_;                                                                          \
    require_close(#got, got, (above_ - below_) / 2e-6);                                            \
  } while (0)

#define EACH(index, count) for (int index = 0; index < (count); index++)

// Long enough for SIMD lanes and a remainder.
enum { N = 21 };

static inline void fill(double *numbers, int count, double phase) {
  EACH (index, count) {
    numbers[index] = sin(phase + 1.7 * index);
  }
}

#endif
