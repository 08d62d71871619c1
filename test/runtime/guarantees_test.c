// The observers' three guarantees, and the state that a stop leaves, with a fault injected at each
// callback in turn.
#include "support/fixture.h"

typedef struct Watcher {
  const char *open[8];
  size_t depth;
  long evaluations;
} Watcher;

static void watch(void *context, const char *phase, gad_event event) {
  Watcher *watcher = context;
  if (event == GAD_ENTER) {
    require(watcher->depth < COUNT(watcher->open), "phases pile up");
    watcher->open[watcher->depth++] = phase;
    watcher->evaluations += strcmp(phase, GAD_PHASE_RETRACTION) != 0;
  } else {
    require(watcher->depth > 0, "an exit without an enter");
    assert_string_equal(watcher->open[--watcher->depth], phase);
  }
}

typedef struct Scenario {
  Task task;
  gad_method method;
  gad_search search;
} Scenario;

static Fixture *run(const Scenario *scenario, Fault fault, long call, gad_observer *observer) {
  Fixture *fixture = fixture_create(scenario->task, scenario->method, scenario->search);
  fixture->options.max_iterations = 4;
  fixture->options.trace_capacity = 5;
  fixture->options.observer = observer;
  fixture->fault = fault;
  fixture->first_faulty_call = call;
  fixture_solve(fixture);
  return fixture;
}

static void inject(const Scenario *scenario, Fault fault, long call, const Fixture *faultless) {
  Watcher watcher = {0};
  gad_observer *observer = gad_observer_create(watch, &watcher, NULL);
  Fixture *observed = run(scenario, fault, call, observer);
  Fixture *plain = run(scenario, fault, call, NULL);
  const gad_status *status = observed->status;
  assert_int_equal(watcher.depth, 0);
  assert_int_equal(watcher.evaluations, observed->call_count);
  assert_int_equal(plain->call_count, observed->call_count);
  assert_memory_equal(plain->x, observed->x, sizeof plain->x);
  assert_memory_equal(&plain->status->value, &status->value, sizeof status->value);
  assert_string_equal(plain->status->message, status->message);

  if (call == 0) {
    assert_int_equal(status->reason, fault == FAULT_CODE ? GAD_CALLBACK_FAILED : GAD_NON_FINITE);
    assert_memory_equal(observed->x, scenario->task.start, sizeof observed->x);
  } else {
    assert_consistent(observed);
  }
  if (fault == FAULT_CODE) {
    assert_int_equal(status->reason, GAD_CALLBACK_FAILED);
    assert_int_equal(status->callback_code, INJECTED_CODE);
    assert_int_equal(observed->call_count, call + 1);
    gad_trace trace = gad_get_trace(faultless->optimizer);
    assert_true(call == 0 || status->value == trace.entries[status->iterations].value);
  } else if (call > 0) {
    require(status->converged || status->reason == GAD_ITERATION_LIMIT, "%s", status->message);
  }
  fixture_destroy(observed);
  fixture_destroy(plain);
  gad_observer_destroy(observer);
}

static void inject_everywhere(Task task, gad_method method) {
  for (int search = GAD_SEARCH_STATIC; search <= GAD_SEARCH_WOLFE; search++) {
    Scenario scenario = {task, method, (gad_search)search};
    Fixture *faultless = run(&scenario, FAULT_NONE, 0, NULL);
    assert_true(faultless->call_count > 4);
    for (long call = 0; call < faultless->call_count; call++) {
      for (int fault = FAULT_CODE; fault <= FAULT_NAN_DERIVATIVE; fault++) {
        inject(&scenario, (Fault)fault, call, faultless);
      }
    }
    fixture_destroy(faultless);
  }
}

TEST(they_hold_without_constraints) {
  for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
    inject_everywhere(rosenbrock_task(2), (gad_method)method);
  }
}

TEST(they_hold_in_a_box) {
  inject_everywhere(boxed_rosenbrock_task(), GAD_METHOD_LBFGS);
  inject_everywhere(boxed_rosenbrock_task(), GAD_METHOD_ADAM);
}

TEST(they_hold_on_a_manifold) {
  for (int method = GAD_METHOD_LBFGS; method < GAD_METHOD_USER; method++) {
    if (method != GAD_METHOD_NEWTON) {
      inject_everywhere(procrustes_task(), (gad_method)method);
    }
  }
}

static int fail_inside_a_phase(void *context, const gad_call *call, double *value) {
  (void)call;
  *value = 0;
  assert_int_equal(gad_phase_end(context, "B"), GAD_ERROR_ORDER);
  assert_int_equal(gad_phase_end(context, GAD_PHASE_GRADIENT), GAD_ERROR_ORDER);
  gad_phase_begin(context, "U");
  return 1;
}

TEST(a_phase_left_open_by_a_failing_callback_is_closed) {
  gad_event_log *log = gad_event_log_create(16, NULL);
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.observer = gad_event_log_observer(log);
  double x = 0;
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = fail_inside_a_phase};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, options.observer);
  gad_problem_add(problem, NULL, &x, 1);
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
  gad_phase_begin(options.observer, "B");
  assert_int_equal(gad_solve(optimizer), GAD_CALLBACK_FAILED);
  assert_int_equal(gad_phase_end(options.observer, "B"), GAD_OK);
  assert_string_equal(spell_events(log), "B(G(U))");
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  gad_event_log_destroy(log);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(they_hold_without_constraints),
      cmocka_unit_test(they_hold_in_a_box),
      cmocka_unit_test(they_hold_on_a_manifold),
      cmocka_unit_test(a_phase_left_open_by_a_failing_callback_is_closed),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
