// Line searches and safeguards, mostly seen through the events that they emit.
#include "support/fixture.h"

static int step_once(void *fixture) {
  return fixture_step(fixture);
}

static const char *events_of_step(Fixture *fixture) {
  gad_event_log *log = gad_event_log_create(4096, NULL);
  fixture_start(fixture);
  assert_int_equal(gad_set_observer(fixture->optimizer, gad_event_log_observer(log)), GAD_OK);
  gad_phase_run(gad_get_observer(fixture->optimizer), "B", step_once, fixture);
  gad_set_observer(fixture->optimizer, NULL);
  const char *events = spell_events(log);
  gad_event_log_destroy(log);
  return events;
}

static Fixture *descend(Task task, gad_search search) {
  return fixture_create(task, GAD_METHOD_GRADIENT, search);
}

// a x^2 from x = 1.
static Task parabola(double a) {
  return (Task){.name = "parabola",
                .function = rayleigh_task().function,
                .length = 1,
                .start = {1},
                .a = {a}};
}

TEST(static_takes_its_step) {
  Fixture *fixture = descend(squares_task(), GAD_SEARCH_STATIC);
  fixture->options.step = 0.1;
  assert_string_equal(events_of_step(fixture), "B(G R G)");
  assert_near(fixture->x[0], 0.8, 1e-15);
  assert_near(fixture->x[1], -1.6, 1e-15);
  assert_near(fixture->status->value, 3.2, 1e-15);
  assert_int_equal(gad_set_step(fixture->optimizer, NAN), GAD_ERROR_INVALID);
  assert_int_equal(gad_set_step(fixture->optimizer, 0.25), GAD_OK);
  assert_string_equal(events_of_step(fixture), "B(R G)");
  assert_near(fixture->x[0], 0.4, 1e-15);
  fixture_destroy(fixture);
}

TEST(descent_searches_accept_their_second_trial) {
  const char *expected[] = {"B(G R G R O G)", "B(G R R(G) R R(G))"};
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    Fixture *fixture = descend(squares_task(), (gad_search)search);
    assert_string_equal(events_of_step(fixture), expected[search - GAD_SEARCH_BACKTRACKING]);
    assert_true(fixture->x[0] == 0 && fixture->x[1] == 0 && fixture->status->step_length == 0.5);
    assert_int_equal(fixture->status->trials, 2);
    assert_int_equal(fixture->status->reason, GAD_GRADIENT_CONVERGED);
    assert_int_equal(gad_set_step(fixture->optimizer, 1), GAD_ERROR_INVALID);
    fixture_destroy(fixture);
  }
}

TEST(without_an_objective_every_trial_is_a_gradient) {
  Fixture *fixture = descend(squares_task(), GAD_SEARCH_BACKTRACKING);
  fixture->without_objective = true;
  assert_string_equal(events_of_step(fixture), "B(G R G R G)");
  fixture_destroy(fixture);
}

TEST(first_order_methods_emit_alike_with_one_transport_on_a_manifold) {
  for (int method = GAD_METHOD_GRADIENT; method <= GAD_METHOD_SCALAR_ADAM; method++) {
    Fixture *flat = fixture_create(squares_task(), (gad_method)method, GAD_SEARCH_STATIC);
    Fixture *curved = fixture_create(rayleigh_task(), (gad_method)method, GAD_SEARCH_STATIC);
    assert_string_equal(events_of_step(flat), "B(G R G)");
    assert_string_equal(events_of_step(curved), "B(G R G R)");
    assert_string_equal(events_of_step(curved), "B(R G R)");
    fixture_destroy(flat);
    fixture_destroy(curved);
  }
}

TEST(newton_reports_each_product) {
  Fixture *fixture = fixture_create(squares_task(), GAD_METHOD_NEWTON, GAD_SEARCH_DEFAULT);
  assert_string_equal(events_of_step(fixture), "B(G H H R G)");
  fixture_destroy(fixture);
}

TEST(backtracking_grows_three_times_at_most) {
  const struct {
    double a;
    const char *events;
    double alpha;
  } cases[] = {
      {0.4, "B(G R G)", 1}, {0.1, "B(G R G R O G)", 5}, {1e-6, "B(G R G R O R O R O G)", 1000}};
  for (size_t index = 0; index < COUNT(cases); index++) {
    Fixture *fixture = descend(parabola(cases[index].a), GAD_SEARCH_BACKTRACKING);
    assert_string_equal(events_of_step(fixture), cases[index].events);
    assert_near(fixture->status->step_length, cases[index].alpha, 1e-12);
    assert_consistent(fixture);
    fixture_destroy(fixture);
  }
}

TEST(a_bad_grown_trial_falls_back_on_the_first) {
  const char *expected[] = {"B(G R G R O R)", "B(G R G R O G R)"};
  for (long call = 2; call <= 3; call++) {
    Fixture *fixture = descend(parabola(0.1), GAD_SEARCH_BACKTRACKING);
    fixture->fault = FAULT_NAN_VALUE;
    fixture->first_faulty_call = call;
    assert_string_equal(events_of_step(fixture), expected[call - 2]);
    assert_near(fixture->x[0], 0.8, 1e-15);
    assert_consistent(fixture);
    fixture_destroy(fixture);
  }
}

TEST(backtracking_shrinks_by_a_tenth_at_most) {
  Fixture *fixture = descend(parabola(2500), GAD_SEARCH_BACKTRACKING);
  assert_string_equal(events_of_step(fixture), "B(G R G R O R O R O R O G)");
  assert_near(fixture->status->step_length, 2e-4, 1e-15);
  fixture_destroy(fixture);
}

TEST(wolfe_steps_meet_both_conditions) {
  const double curvatures[] = {0.9, 0.1, 0.001};
  for (size_t which = 0; which < COUNT(curvatures); which++) {
    Fixture *fixture = fixture_create(wood_task(), GAD_METHOD_LBFGS, GAD_SEARCH_WOLFE);
    const Task *task = &fixture->task;
    fixture->options.curvature = curvatures[which];
    memcpy(fixture->x, task->start, sizeof fixture->x);
    for (int step = 0; step < 15; step++) {
      double x[4], before[4] = {0}, after[4] = {0}, slopes[2] = {0};
      memcpy(x, fixture->x, sizeof x);
      double value = task->function(task, x, before, NULL, NULL);
      assert_int_equal(fixture_step(fixture), GAD_RUNNING);
      task->function(task, fixture->x, after, NULL, NULL);
      for (int index = 0; index < 4; index++) {
        slopes[0] += before[index] * (fixture->x[index] - x[index]);
        slopes[1] += after[index] * (fixture->x[index] - x[index]);
      }
      assert_true(fixture->status->value <= value + 1e-4 * slopes[0]);
      assert_true(fabs(slopes[1]) <= -curvatures[which] * slopes[0]);
    }
    fixture_destroy(fixture);
  }
}

TEST(an_unbounded_line_ends_at_the_longest_step) {
  Fixture *fixture = descend(parabola(-1), GAD_SEARCH_WOLFE);
  fixture->options.max_step = 65536;
  assert_int_equal(fixture_step(fixture), GAD_RUNNING);
  assert_near(fixture->status->step_length, 65536, 0);
  assert_consistent(fixture);
  fixture_destroy(fixture);
}

TEST(the_nan_guard_halves_as_often_as_allowed) {
  for (int search = GAD_SEARCH_STATIC; search <= GAD_SEARCH_WOLFE; search++) {
    for (int fault = FAULT_NAN_VALUE; fault <= FAULT_NAN_DERIVATIVE; fault++) {
      for (long count = 10; count <= 11; count++) {
        Fixture *fixture = descend(parabola(512), (gad_search)search);
        fixture->options.step = 1;
        fixture->options.max_halvings = 10;
        fixture->without_objective = true;
        fixture->fault = (Fault)fault;
        fixture->first_faulty_call = 1;
        fixture->faulty_call_count = count;
        assert_int_equal(fixture_step(fixture),
                         count == 10 ? GAD_GRADIENT_CONVERGED : GAD_NON_FINITE);
        assert_near(fixture->x[0], count == 10 ? 0 : 1, 0);
        assert_int_equal(fixture->call_count, 12);
        assert_consistent(fixture);
        fixture_destroy(fixture);
      }
    }
  }
}

TEST(the_static_guard_shows_as_repeated_pairs) {
  Fixture *fixture = descend(squares_task(), GAD_SEARCH_STATIC);
  fixture->fault = FAULT_NAN_VALUE;
  fixture->first_faulty_call = 1;
  assert_string_equal(events_of_step(fixture), "B(G R G R G)");
  assert_near(fixture->status->step_length, 5e-4, 0);
  fixture_destroy(fixture);
}

TEST(an_uphill_moment_is_retried_along_the_gradient_and_kept) {
  // The first step overshoots from 1 to -0.5, leaving a moment of 1.5 against a gradient of -0.75.
  Fixture *fixture = fixture_create(parabola(0.75), GAD_METHOD_MOMENTUM, GAD_SEARCH_DEFAULT);
  fixture_step(fixture);
  assert_string_equal(events_of_step(fixture), "B(R G)");
  assert_int_equal(fixture->status->retries, 1);
  assert_near(fixture->x[0], 0.25, 1e-15);
  fixture_step(fixture);
  double moment = 0.9 * (0.9 * 1.5 - 0.75) + 1.5 * 0.25;
  assert_near(fixture->x[0], 0.25 - fixture->status->step_length * moment, 1e-15);
  fixture_destroy(fixture);
}

static double with_wrong_sign(const Task *task, const double *x, double *gradient,
                              const double *direction, double *product) {
  (void)direction, (void)product;
  if (gradient) {
    gradient[0] -= 2 * x[0];
  }
  return x[0] * x[0] + task->minimum;
}

TEST(a_wrong_gradient_never_converges) {
  const double offsets[] = {0, -1, 1e3};
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    for (size_t offset = 0; offset < COUNT(offsets); offset++) {
      Task task = {.name = "wrong",
                   .function = with_wrong_sign,
                   .length = 1,
                   .start = {1},
                   .minimum = offsets[offset]};
      Fixture *fixture = fixture_create(task, GAD_METHOD_LBFGS, (gad_search)search);
      assert_int_equal(fixture_solve(fixture), GAD_ROUND_OFF);
      assert_contains(fixture->status->message, "check the gradient");
      assert_true(!fixture->status->converged && fixture->x[0] == 1);
      assert_int_equal(fixture->status->retries, 0);
      fixture_destroy(fixture);
    }
  }
}

static double with_noise(const Task *task, const double *x, double *gradient,
                         const double *direction, double *product) {
  double value = 1 + wood_task().function(task, x, gradient, direction, product);
  return value * (1 + 1e-12 * sin(1e15 * x[0]));
}

TEST(slopes_carry_a_search_on_below_the_noise_in_f) {
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    Fixture *fixture = fixture_create(wood_task(), GAD_METHOD_BFGS, (gad_search)search);
    fixture->task.function = with_noise;
    fixture->options.gradient_tolerance = 1e-11;
    assert_int_equal(fixture_solve(fixture), GAD_GRADIENT_CONVERGED);
    fixture_destroy(fixture);
  }
}

TEST(exhausted_trials_fail_the_search) {
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    Fixture *fixture = descend(parabola(1e9), (gad_search)search);
    fixture->options.max_trials = 2;
    assert_int_equal(fixture_solve(fixture), GAD_SEARCH_FAILED);
    assert_int_equal(fixture->status->trials, 2);
    assert_consistent(fixture);
    fixture_destroy(fixture);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(static_takes_its_step),
      cmocka_unit_test(descent_searches_accept_their_second_trial),
      cmocka_unit_test(without_an_objective_every_trial_is_a_gradient),
      cmocka_unit_test(first_order_methods_emit_alike_with_one_transport_on_a_manifold),
      cmocka_unit_test(newton_reports_each_product),
      cmocka_unit_test(backtracking_grows_three_times_at_most),
      cmocka_unit_test(a_bad_grown_trial_falls_back_on_the_first),
      cmocka_unit_test(backtracking_shrinks_by_a_tenth_at_most),
      cmocka_unit_test(wolfe_steps_meet_both_conditions),
      cmocka_unit_test(an_unbounded_line_ends_at_the_longest_step),
      cmocka_unit_test(the_nan_guard_halves_as_often_as_allowed),
      cmocka_unit_test(the_static_guard_shows_as_repeated_pairs),
      cmocka_unit_test(an_uphill_moment_is_retried_along_the_gradient_and_kept),
      cmocka_unit_test(a_wrong_gradient_never_converges),
      cmocka_unit_test(slopes_carry_a_search_on_below_the_noise_in_f),
      cmocka_unit_test(exhausted_trials_fail_the_search),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
