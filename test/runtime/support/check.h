// cmocka, and assertions for doubles.
#ifndef TEST_RUNTIME_CHECK_H
#define TEST_RUNTIME_CHECK_H

#include <float.h>
#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include <gad/gad.h>

#define COUNT(array) (sizeof(array) / sizeof *(array))

#define TEST(name)                                                                                 \
  static void name##_body(void);                                                                   \
  static void name(void **state) {                                                                 \
    (void)state;                                                                                   \
    name##_body();                                                                                 \
  }                                                                                                \
  static void name##_body(void)

// cmocka does not declare that a failure never returns; the abort tells static analysis.
#define require(condition, ...)                                                                    \
  do {                                                                                             \
    if (!(condition)) {                                                                            \
      print_error(__VA_ARGS__);                                                                    \
      print_error("\n");                                                                           \
      fail();                                                                                      \
      abort();                                                                                     \
    }                                                                                              \
  } while (0)

#define assert_near(actual, expected, tolerance)                                                   \
  require(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %.17g, not %.17g",    \
          #actual, (double)(actual), (double)(expected))

#define assert_contains(text, part)                                                                \
  require(strstr(text, part), "'%s' lacks '%s'", (const char *)(text), (const char *)(part))

#endif
