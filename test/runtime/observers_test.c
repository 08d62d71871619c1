// User phases, and the supplied observers.
#include <jansson.h>

#include "support/capture.h"
#include "support/fixture.h"

// "outer" runs for 1 + 100 ns of its own, around two runs of "inner" that take 10 each.
static void run_phases(gad_observer *observer, FakeClock *clock) {
  gad_phase_begin(observer, "outer");
  clock->now += 1;
  for (int count = 0; count < 2; count++) {
    char name[] = "inner"; // Observers must not keep this pointer.
    gad_phase_begin(observer, name);
    clock->now += 10;
    gad_phase_end(observer, "inner");
    name[0] = 'X';
  }
  clock->now += 100;
  gad_phase_end(observer, "outer");
  clock->now += 1000;
}

static int answer(void *context) {
  return *(int *)context;
}

TEST(phases_end_in_order_or_not_at_all) {
  gad_event_log *log = gad_event_log_create(1024, NULL);
  gad_observer *observer = gad_event_log_observer(log);
  assert_int_equal(gad_phase_end(observer, "a"), GAD_ERROR_ORDER);
  gad_phase_begin(observer, "a");
  gad_phase_begin(observer, "b");
  assert_int_equal(gad_phase_end(observer, "a"), GAD_ERROR_ORDER);
  assert_int_equal(gad_phase_run(observer, "c", answer, &(int){7}), 7);
  assert_int_equal(gad_phase_end(observer, "b"), GAD_OK);
  assert_int_equal(gad_phase_end(observer, "a"), GAD_OK);
  assert_string_equal(spell_events(log), "A(B(C))");
  assert_int_equal(gad_phase_run(NULL, "c", answer, &(int){7}), 7);
  assert_int_equal(gad_phase_begin(observer, NULL), GAD_ERROR_INVALID);
  for (int depth = 0; depth < 256; depth++) {
    assert_int_equal(gad_phase_begin(observer, "deep"), GAD_OK);
  }
  assert_int_equal(gad_phase_begin(observer, "deep"), GAD_ERROR_CAPACITY);
  gad_event_log_destroy(log);
}

TEST(the_log_prints_filters_and_counts_what_it_drops) {
  FakeClock clock = {0};
  Capture capture;
  gad_event_log *log = gad_event_log_create(6, NULL);
  run_phases(gad_event_log_observer(log), &clock);
  assert_int_equal(gad_event_log_print(log, capture_begin(&capture)), GAD_OK);
  assert_string_equal(
      capture_end(&capture),
      "enter outer\n  enter inner\n  exit inner\n  enter inner\n  exit inner\nexit outer\n");
  run_phases(gad_event_log_observer(log), &clock);
  assert_int_equal(gad_event_log_dropped(log), 6);
  assert_null(gad_event_log_at(log, 6).phase);
  gad_event_log_reset(log);
  assert_int_equal(gad_event_log_filter(log, (const char *[]){"inner", "absent"}, 2), GAD_OK);
  run_phases(gad_event_log_observer(log), &clock);
  assert_string_equal(spell_events(log), "I I");
  gad_event_log_destroy(log);
}

TEST(the_timer_keeps_exclusive_times_whatever_the_filter) {
  FakeClock clock = {0};
  gad_clock hooks = hooks_of(&clock);
  gad_timer *timer = gad_timer_create(&hooks, NULL);
  run_phases(gad_timer_observer(timer), &clock);
  assert_int_equal(clock.readings, 6);
  assert_int_equal(gad_timer_count(timer), 2);
  assert_int_equal(gad_timer_at(timer, 0).nanoseconds, 101);
  assert_int_equal(gad_timer_find(timer, "inner").nanoseconds, 20);
  assert_int_equal(gad_timer_find(timer, "inner").entries, 2);
  Capture capture;
  gad_timer_print(timer, capture_begin(&capture));
  assert_contains(capture_end(&capture), "outer          1          0.1us   83.47%");

  gad_timer_reset(timer);
  assert_int_equal(gad_timer_count(timer), 0);
  gad_timer_filter(timer, (const char *[]){"outer"}, 1);
  run_phases(gad_timer_observer(timer), &clock);
  assert_int_equal(gad_timer_count(timer), 1);
  assert_int_equal(gad_timer_find(timer, "outer").nanoseconds, 101);
  assert_null(gad_timer_find(timer, "inner").phase);
  gad_timer_destroy(timer);
}

static int64_t tick(void *counter) {
  return ++*(int64_t *)counter;
}

static int solve(void *fixture) {
  return fixture_solve(fixture);
}

TEST(through_a_fan_out_times_sum_to_the_whole_and_entries_to_the_counts) {
  int64_t ticks = 0;
  gad_timer *timer = gad_timer_create(&(gad_clock){.now = tick, .now_context = &ticks}, NULL);
  gad_event_log *log = gad_event_log_create(4096, NULL);
  Capture capture;
  gad_observer *progress = gad_progress_create(capture_begin(&capture), 0, NULL);
  gad_observer *all[] = {gad_timer_observer(timer), NULL, gad_event_log_observer(log), progress};
  Fixture *fixture = fixture_create(beale_task(), GAD_METHOD_BFGS, GAD_SEARCH_DEFAULT);
  gad_observer *fan_out = fixture->options.observer = gad_fan_out_create(all, COUNT(all), NULL);
  gad_phase_run(fan_out, "solve", solve, fixture);

  int64_t total = 0;
  for (size_t index = 0; index < gad_timer_count(timer); index++) {
    total += gad_timer_at(timer, index).nanoseconds;
  }
  assert_int_equal(total, ticks - 1);
  assert_int_equal(gad_event_log_count(log), ticks);
  assert_int_equal(gad_timer_find(timer, "gradient").entries,
                   fixture->status->gradient_evaluations);
  assert_int_equal(gad_timer_find(timer, "objective").entries,
                   fixture->status->objective_evaluations);
  gad_observer_destroy(progress);
  long lines = 0;
  for (const char *next = capture_end(&capture); *next; next++) {
    lines += *next == '\n';
  }
  assert_int_equal(lines, fixture->status->gradient_evaluations);
  assert_contains(capture.text, "gradient 2, ");
  fixture_destroy(fixture);
  gad_observer_destroy(fan_out);
  gad_event_log_destroy(log);
  gad_timer_destroy(timer);
}

TEST(a_full_chrome_trace_is_valid_and_balanced) {
  FakeClock clock = {.now = 5000};
  gad_clock hooks = hooks_of(&clock);
  gad_chrome_trace *trace = gad_chrome_trace_create(7, 3, &hooks, NULL);
  const char *odd_name = "a \"quoted\"\nname\\";
  gad_phase_begin(gad_chrome_trace_observer(trace), odd_name);
  run_phases(gad_chrome_trace_observer(trace), &clock);
  gad_phase_end(gad_chrome_trace_observer(trace), odd_name);
  assert_int_equal(gad_chrome_trace_dropped(trace), 2);

  Capture capture;
  assert_int_equal(gad_chrome_trace_write(trace, capture_begin(&capture)), GAD_OK);
  json_t *root = json_loads(capture_end(&capture), 0, NULL);
  json_t *events = json_object_get(root, "traceEvents");
  assert_int_equal(json_array_size(events), 6);
  for (size_t index = 0; index < 6; index++) {
    json_t *event = json_array_get(events, index);
    assert_string_equal(json_string_value(json_object_get(event, "ph")), index < 3 ? "B" : "E");
    assert_int_equal(json_integer_value(json_object_get(event, "pid")), 3);
  }
  json_t *last = json_array_get(events, 5);
  assert_string_equal(json_string_value(json_object_get(last, "name")), odd_name);
  assert_near(json_number_value(json_object_get(last, "ts")), 1.121, 0);
  json_decref(root);

  char tiny[8];
  FILE *full = fmemopen(tiny, sizeof tiny, "w");
  assert_int_equal(gad_chrome_trace_write(trace, full), GAD_ERROR_IO);
  fclose(full);
  gad_chrome_trace_destroy(trace);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(phases_end_in_order_or_not_at_all),
      cmocka_unit_test(the_log_prints_filters_and_counts_what_it_drops),
      cmocka_unit_test(the_timer_keeps_exclusive_times_whatever_the_filter),
      cmocka_unit_test(through_a_fan_out_times_sum_to_the_whole_and_entries_to_the_counts),
      cmocka_unit_test(a_full_chrome_trace_is_valid_and_balanced),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
