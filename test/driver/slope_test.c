// The comparison with differences must accept right derivatives of awkward functions, and refuse
// ones that are a little wrong.
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>

#include "tool/run/check/comparison.h"

typedef struct {
  double (*function)(double);
  double derivative;
} Curve;

static bool evaluate(void *context, const double *point, double *outputs) {
  outputs[0] = ((const Curve *)context)->function(point[0]);
  return true;
}

static bool differentiate(void *context, const double *direction, double *slopes) {
  slopes[0] = ((const Curve *)context)->derivative * direction[0];
  return true;
}

static Verdict judge(double (*function)(double), double point, double derivative, bool is_single) {
  Arena arena = {0};
  Curve curve = {function, derivative};
  Comparand comparand = {.input_count = 1,
                         .output_count = 1,
                         .point = &point,
                         .is_single = is_single,
                         .evaluate = evaluate,
                         .differentiate = differentiate,
                         .context = &curve};
  APPEND(&arena, comparand.group_ends, 1);
  Comparison comparison;
  assert_true(compare_with_differences(&arena, &comparand, 1, &comparison));
  arena_release(&arena);
  return comparison.worst[0].slope.verdict;
}

static void expect_sharp(double (*function)(double), double point, double derivative,
                         bool is_single) {
  assert_int_equal(judge(function, point, derivative, is_single), VERDICT_AGREES);
  assert_int_equal(judge(function, point, 1.01 * derivative, is_single), VERDICT_WRONG);
  assert_int_equal(judge(function, point, 0, is_single), VERDICT_WRONG);
  assert_int_equal(judge(function, point, NAN, is_single), VERDICT_WRONG);
}

static double offset_sine(double x) {
  return 1e8 + sin(x);
}

static double cancelled_sine(double x) {
  volatile double sum = offset_sine(x);
  return sum - 1e8;
}

static double fast_sine(double x) {
  return sin(1e9 * x);
}

static double float_sine(double x) {
  return 10 + sinf((float)x);
}

static double ramp(double x) {
  return fmax(x, 0);
}

static double sloping_sign(double x) {
  return 100 * x + (x > 0) - (x < 0);
}

static double square(double x) {
  return x * x;
}

static void steps_suit_every_scale(void **state) {
  (void)state;
  expect_sharp(sin, 1, cos(1), false);
  expect_sharp(sin, 1e6, cos(1e6), false);
  expect_sharp(log, 1e-30, 1e30, false);
  expect_sharp(exp, 1e-12, 1, false);
  expect_sharp(exp, 300, exp(300), false);
  expect_sharp(fast_sine, 0, 1e9, false);
}

static void noise_is_allowed_for_and_hides_nothing(void **state) {
  (void)state;
  expect_sharp(offset_sine, 1, cos(1), false);
  expect_sharp(cancelled_sine, 1, cos(1), false);
  expect_sharp(float_sine, 1, cos(1), true);
}

static void kinks_and_edges_are_not_errors(void **state) {
  (void)state;
  assert_int_equal(judge(fabs, 0, 0, false), VERDICT_KINK);
  assert_int_equal(judge(ramp, 0, 1, false), VERDICT_KINK);
  assert_int_equal(judge(floor, 2, 0, false), VERDICT_KINK);
  assert_int_equal(judge(cbrt, 0, INFINITY, false), VERDICT_KINK);
  assert_int_equal(judge(sloping_sign, 0, 100, false), VERDICT_KINK);
  assert_int_equal(judge(sqrt, 0, INFINITY, false), VERDICT_EDGE);
  expect_sharp(ramp, 1e-9, 1, false);
  assert_int_equal(judge(ramp, -1e-9, 0, false), VERDICT_AGREES);
}

static void a_minimum_is_no_kink(void **state) {
  (void)state;
  assert_int_equal(judge(square, 0, 0, false), VERDICT_AGREES);
  assert_int_equal(judge(square, 0, 1e-3, false), VERDICT_WRONG);
  assert_int_equal(judge(floor, 2.5, 0, false), VERDICT_AGREES);
  assert_int_equal(judge(floor, 2.5, 1, false), VERDICT_WRONG);
  assert_int_equal(judge(cos, M_PI, -sin(M_PI), false), VERDICT_UNRESOLVED);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_suit_every_scale),
      cmocka_unit_test(noise_is_allowed_for_and_hides_nothing),
      cmocka_unit_test(kinks_and_edges_are_not_errors),
      cmocka_unit_test(a_minimum_is_no_kink),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
