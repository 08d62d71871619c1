// Stopping reasons, the status and the trace, and driving a run step by step.
#include "support/fixture.h"

static Fixture *valley(void) {
  return fixture_create(rosenbrock_task(2), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
}

static Fixture *fixed_step(double step) {
  Fixture *fixture = fixture_create(squares_task(), GAD_METHOD_GRADIENT, GAD_SEARCH_STATIC);
  fixture->options.step = step;
  return fixture;
}

// Destroys the fixture. A negative `iterations` is any number.
static void assert_stops(Fixture *fixture, gad_reason reason, long iterations) {
  require(fixture_solve(fixture) == reason, "stopped with %s", fixture->status->message);
  require(iterations < 0 || fixture->status->iterations == iterations, "took %ld iterations",
          fixture->status->iterations);
  assert_contains(fixture->status->message, gad_reason_name(reason));
  assert_int_equal(fixture->status->converged, reason <= GAD_VALUE_CONVERGED);
  assert_consistent(fixture);
  long calls = fixture->call_count;
  assert_int_equal(fixture->status->objective_evaluations + fixture->status->gradient_evaluations +
                       fixture->status->hessian_products,
                   calls);
  assert_int_equal(fixture_step(fixture), reason);
  assert_int_equal(fixture->call_count, calls);
  fixture_destroy(fixture);
}

TEST(the_gradient_is_tested_at_the_start) {
  Fixture *fixture = valley();
  fixture->task.start[0] = 1;
  assert_stops(fixture, GAD_GRADIENT_CONVERGED, 0);
}

TEST(each_tolerance_can_end_a_run) {
  // Each step halves x, so after k of them |x| = sqrt(5) / 2^k, which is also the last change.
  Fixture *fixture = fixed_step(0.25);
  fixture->options.gradient_tolerance = 1.5e-8;
  assert_stops(fixture, GAD_GRADIENT_CONVERGED, 29);
  fixture = fixed_step(0.25);
  fixture->options.step_tolerance = 0.1;
  assert_stops(fixture, GAD_STEP_CONVERGED, 5);
  fixture = fixed_step(0.25);
  fixture->options.step_tolerance_relative = 1.01;
  assert_stops(fixture, GAD_STEP_CONVERGED, 1);
  fixture = fixed_step(0.25);
  fixture->options.value_tolerance = 0.1;
  assert_stops(fixture, GAD_VALUE_CONVERGED, 4);
  fixture = fixed_step(0.25);
  fixture->options.value_tolerance_relative = 3.01;
  assert_stops(fixture, GAD_VALUE_CONVERGED, 1);
}

TEST(a_small_step_uphill_is_not_convergence) {
  Fixture *fixture = fixed_step(1.5);
  fixture->options.step_tolerance = 1e9;
  fixture->options.max_iterations = 3;
  assert_stops(fixture, GAD_ITERATION_LIMIT, 3);
}

TEST(a_step_too_small_to_move_converges_only_by_the_callers_tolerance) {
  assert_stops(fixed_step(1e-30), GAD_ROUND_OFF, 0);
  Fixture *fixture = fixed_step(1e-30);
  fixture->options.step_tolerance = 0;
  assert_stops(fixture, GAD_STEP_CONVERGED, 1);
}

TEST(convergence_waits_for_min_iterations) {
  for (int method = GAD_METHOD_LBFGS; method <= GAD_METHOD_MOMENTUM; method++) {
    Fixture *fixture = fixture_create(squares_task(), (gad_method)method, GAD_SEARCH_DEFAULT);
    fixture->options.min_iterations = 40;
    assert_stops(fixture, GAD_GRADIENT_CONVERGED, 40);
  }
}

TEST(with_tests_off_a_run_ends_at_round_off) {
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    Fixture *fixture =
        fixture_create(boxed_rosenbrock_task(), GAD_METHOD_LBFGS, (gad_search)search);
    disable_convergence(&fixture->options);
    assert_stops(fixture, GAD_ROUND_OFF, -1);
  }
}

TEST(each_limit_has_its_own_reason) {
  for (long limit = 0; limit <= 3; limit++) {
    Fixture *fixture = valley();
    fixture->options.max_iterations = limit;
    assert_stops(fixture, GAD_ITERATION_LIMIT, limit);
  }
  for (long limit = 1; limit <= 20; limit++) {
    Fixture *fixture = valley();
    fixture->options.search = GAD_SEARCH_BACKTRACKING;
    fixture->options.max_evaluations = limit;
    fixture_solve(fixture);
    assert_int_equal(fixture->call_count, limit);
    assert_stops(fixture, GAD_EVALUATION_LIMIT, -1);
  }
  Fixture *fixture = valley();
  fixture->options.max_seconds = 1e-12;
  assert_stops(fixture, GAD_TIME_LIMIT, -1);
}

TEST(rises_stop_a_run_only_on_request) {
  // Each step doubles x: f goes 5, 20, 80, 320.
  Fixture *fixture = fixed_step(1.5);
  fixture->options.stop_on_increase = true;
  assert_stops(fixture, GAD_VALUE_INCREASED, 0);
  fixture = fixed_step(1.5);
  fixture->options.max_jump = 100;
  assert_stops(fixture, GAD_VALUE_JUMPED, 2);
}

static int cancel_at_three(void *context, const gad_status *status) {
  Fixture *fixture = context;
  assert_int_equal(gad_solve(fixture->optimizer), GAD_RUNNING);
  assert_int_equal(gad_set_observer(fixture->optimizer, NULL), GAD_ERROR_ORDER);
  return status->iterations == 3;
}

TEST(a_run_can_be_cancelled_and_resumed) {
  Fixture *fixture = valley();
  fixture->options.on_iteration = cancel_at_three;
  fixture->options.iteration_context = fixture;
  assert_stops(fixture, GAD_CANCELLED, 3);

  fixture = valley();
  fixture->may_repeat = true;
  fixture_step(fixture);
  gad_cancel(fixture->optimizer);
  assert_int_equal(fixture_solve(fixture), GAD_CANCELLED);
  assert_consistent(fixture);
  gad_invalidate(fixture->optimizer);
  assert_stops(fixture, GAD_GRADIENT_CONVERGED, -1);
}

TEST(invalidating_picks_up_new_parameters) {
  Fixture *fixture = fixed_step(0.25);
  fixture_step(fixture);
  fixture->storage.doubles[0] = 8;
  gad_invalidate(fixture->optimizer);
  assert_null(gad_get_gradient(fixture->optimizer, 0));
  fixture_step(fixture);
  assert_near(fixture->x[0], 4, 0);
  assert_int_equal(fixture->status->iterations, 2);
  fixture_destroy(fixture);

  fixture = fixture_create(rayleigh_task(), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  fixture_step(fixture);
  fixture->storage.doubles[0] = 8;
  gad_invalidate(fixture->optimizer);
  assert_int_equal(fixture_step(fixture), GAD_INVALID_POINT);
  fixture_destroy(fixture);
}

TEST(stepping_and_solving_agree_and_the_trace_follows) {
  Fixture *stepped = valley();
  Fixture *solved = valley();
  solved->options.trace_capacity = 10;
  fixture_solve(solved);
  gad_trace trace = gad_get_trace(solved->optimizer);
  assert_int_equal(trace.count, 10);
  assert_int_equal(trace.dropped, solved->status->iterations + 1 - 10);
  assert_near(trace.entries[0].value, 24.2, 1e-13);
  for (long step = 1; fixture_step(stepped) == GAD_RUNNING; step++) {
    const gad_status *status = stepped->status;
    gad_trace_entry expected = {step, status->value, status->gradient_norm, status->step_length};
    if (step < 10) {
      assert_memory_equal(&trace.entries[step], &expected, sizeof expected);
    }
  }
  assert_memory_equal(stepped->x, solved->x, sizeof solved->x);
  assert_int_equal(stepped->call_count, solved->call_count);
  fixture_destroy(stepped);
  fixture_destroy(solved);
}

// Odd batches pull x towards their number; even ones are already satisfied.
static int minibatch(void *context, const gad_call *call, double *value) {
  long *calls = context;
  assert_int_equal(call->step, (*calls)++);
  double residual = call->step % 2 ? *(const double *)call->x[0] - (double)call->step : 0;
  *value = residual * residual / 2;
  *(double *)call->gradient[0] = residual;
  return 0;
}

TEST(static_steps_number_their_minibatches_even_when_standing_still) {
  long calls = 0;
  double x = 0;
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = minibatch};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &calls);
  gad_problem_add(problem, NULL, &x, 1);
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = GAD_METHOD_GRADIENT;
  options.search = GAD_SEARCH_STATIC;
  options.step = 1;
  options.min_iterations = options.max_iterations = 6;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
  gad_solve(optimizer);
  assert_int_equal(calls, 7);
  assert_near(x, 5, 0);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(the_gradient_is_tested_at_the_start),
      cmocka_unit_test(each_tolerance_can_end_a_run),
      cmocka_unit_test(a_small_step_uphill_is_not_convergence),
      cmocka_unit_test(a_step_too_small_to_move_converges_only_by_the_callers_tolerance),
      cmocka_unit_test(convergence_waits_for_min_iterations),
      cmocka_unit_test(with_tests_off_a_run_ends_at_round_off),
      cmocka_unit_test(each_limit_has_its_own_reason),
      cmocka_unit_test(rises_stop_a_run_only_on_request),
      cmocka_unit_test(a_run_can_be_cancelled_and_resumed),
      cmocka_unit_test(invalidating_picks_up_new_parameters),
      cmocka_unit_test(stepping_and_solving_agree_and_the_trace_follows),
      cmocka_unit_test(static_steps_number_their_minibatches_even_when_standing_still),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
