// Without GAD_RECORD the macros yield their values, once and in their own types, and record
// nothing.
#include "support/records.h"

static int taps;

static void tap(double adjoint) {
  taps += adjoint != 0;
}

static void tap_array(const double *adjoint, size_t length) {
  taps += adjoint && length;
}

TEST(probes_only_yield) {
  static Records records;
  gad_recorder_options options = collect_into(&records, &(const char *){"*"});
  gad_recorder *recorder = create_recorder(&options);
  gad_recorder_use(recorder);
  int count = 6;
  const int sensor = 2;
  const double values[] = {1, 2};
  GAD_DIAGNOSTIC("statement", values[0], GAD_MAX, "sensor", sensor);
  assert_int_equal(GAD_METRIC("count", ++count, GAD_SUM) / 2, 3);
  assert_int_equal(count, 7);
  assert_true(_Generic(GAD_DIAGNOSTIC("narrow", 1.0F, GAD_MIN), float: true, default: false));
  assert_near(GAD_TAP(values[1], tap), 2, 0);
  assert_ptr_equal(GAD_TAP_ARRAY(values, 2, tap_array), values);
  gad_recorder_flush(recorder);
  assert_int_equal(records.count + (size_t)taps, 0);
  gad_recorder_destroy(recorder, NULL);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(probes_only_yield),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
