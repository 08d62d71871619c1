// The two tables of times: the profile's tree, and the timer's own times.
#include "support/capture.h"

static FakeClock fake;

static gad_profile *create_profile(size_t capacity) {
  fake = (FakeClock){0};
  gad_clock hooks = hooks_of(&fake);
  return gad_profile_create(capacity, &hooks, NULL);
}

static void spend(gad_observer *observer, const char *phase, int64_t nanoseconds) {
  gad_phase_begin(observer, phase);
  fake.now += nanoseconds;
  gad_phase_end(observer, phase);
}

static void simulate(gad_profile *profile, gad_deltas *contact) {
  for (int step = 1; step <= 40; step++) {
    gad_phase_begin(gad_profile_observer(profile), "gradient");
    fake.now += 25000;
    gad_deltas_start(contact);
    for (int pair = 0; pair < 200; pair++) {
      fake.now += 250;
      gad_deltas_checkpoint(contact, "distances");
      fake.now += 750;
      gad_deltas_checkpoint(contact, "forces");
    }
    gad_phase_end(gad_profile_observer(profile), "gradient");
    if (step % 10 == 0) {
      spend(gad_profile_observer(profile), "snapshot", 250000);
    }
  }
}

TEST(the_table_shows_scopes_and_checkpoints_in_first_use_order) {
  gad_profile *profile = create_profile(0);
  gad_deltas_create(gad_profile_scope(profile, NULL, "never used"), "nor this");
  gad_profile_scope(profile, NULL, "snapshot");
  gad_deltas *contact = gad_deltas_create(gad_profile_scope(profile, NULL, "gradient"), "contact");
  simulate(profile, contact);
  assert_int_equal(fake.readings, 0);
  assert_int_equal(gad_row_child_count(gad_profile_root(profile)), 0);

  gad_profile_enable(profile, true);
  simulate(profile, contact);
  Capture capture;
  assert_int_equal(gad_profile_print(profile, capture_begin(&capture)), GAD_OK);
  assert_string_equal(capture_end(&capture), "Name               Count     Time  Rel. time\n"
                                             "gradient              40   9000us     90.00%\n"
                                             "  contact\n"
                                             "    distances       8000   2000us     25.00%\n"
                                             "    forces          8000   6000us     75.00%\n"
                                             "    TOTAL                  8000us    100.00%\n"
                                             "\"snapshot\"             4   1000us     10.00%\n"
                                             "TOTAL                     10000us    100.00%\n");
  const gad_row *forces = gad_row_child(gad_deltas_row(contact), 1);
  assert_string_equal(gad_row_name(forces), "forces");
  assert_int_equal(gad_row_count(forces), 8000);
  assert_int_equal(gad_row_nanoseconds(forces), 6000000);
  assert_int_equal(gad_row_nanoseconds(gad_profile_root(profile)), 10000000);
  assert_null(gad_row_child(gad_deltas_row(contact), 2));

  gad_profile_reset(profile);
  assert_int_equal(gad_row_count(forces) + gad_row_nanoseconds(forces), 0);
  assert_int_equal(gad_row_nanoseconds(gad_profile_root(profile)), 0);
  gad_profile_destroy(profile);
}

TEST(it_can_be_switched_inside_a_scope) {
  gad_profile *profile = create_profile(0);
  gad_phase_begin(gad_profile_observer(profile), "outer");
  gad_profile_enable(profile, true);
  spend(gad_profile_observer(profile), "inner", 5);
  gad_phase_begin(gad_profile_observer(profile), "inner");
  gad_profile_enable(profile, false);
  int readings = fake.readings;
  gad_phase_end(gad_profile_observer(profile), "inner");
  gad_phase_end(gad_profile_observer(profile), "outer");
  assert_int_equal(fake.readings, readings);
  const gad_row *outer = gad_row_find(gad_profile_root(profile), "outer");
  assert_int_equal(gad_row_count(outer), 0);
  assert_int_equal(gad_row_count(gad_row_find(outer, "inner")), 1);
  assert_int_equal(gad_row_nanoseconds(gad_row_find(outer, "inner")), 5);
  gad_profile_destroy(profile);
}

TEST(a_full_profile_counts_what_it_drops) {
  gad_profile *profile = create_profile(1);
  gad_profile_enable(profile, true);
  gad_phase_begin(gad_profile_observer(profile), "outer");
  spend(gad_profile_observer(profile), "inner", 5);
  gad_phase_end(gad_profile_observer(profile), "outer");
  gad_deltas *none = gad_deltas_create(gad_profile_scope(profile, NULL, "outer"), "set");
  assert_null(none);
  gad_deltas_start(none);
  gad_deltas_checkpoint(none, "label");
  assert_int_equal(gad_profile_dropped(profile), 1);
  assert_int_equal(gad_row_nanoseconds(gad_profile_root(profile)), 5);
  gad_profile_destroy(profile);
}

TEST(the_timer_charges_a_nested_gradient_to_the_gradient) {
  fake = (FakeClock){0};
  gad_clock hooks = hooks_of(&fake);
  gad_timer *timer = gad_timer_create(&hooks, NULL);
  gad_observer *observer = gad_timer_observer(timer);
  gad_phase_begin(observer, "bookkeeping");
  fake.now += 15000;
  spend(observer, "gradient", 30000);
  gad_phase_begin(observer, "retraction_application");
  fake.now += 5000;
  spend(observer, "gradient", 50000);
  gad_phase_end(observer, "retraction_application");
  gad_phase_end(observer, "bookkeeping");
  Capture capture;
  assert_int_equal(gad_timer_print(timer, capture_begin(&capture)), GAD_OK);
  assert_string_equal(capture_end(&capture),
                      "Name                        Count       Own time    Share\n"
                      "gradient                        2         80.0us   80.00%\n"
                      "bookkeeping                     1         15.0us   15.00%\n"
                      "retraction_application          1          5.0us    5.00%\n"
                      "TOTAL                                    100.0us  100.00%\n");
  gad_timer_destroy(timer);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_table_shows_scopes_and_checkpoints_in_first_use_order),
      cmocka_unit_test(it_can_be_switched_inside_a_scope),
      cmocka_unit_test(a_full_profile_counts_what_it_drops),
      cmocka_unit_test(the_timer_charges_a_nested_gradient_to_the_gradient),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
