// Bounds. The fixture fails any test that evaluates outside them.
#include "support/fixture.h"

static Task random_box(unsigned seed, int length) {
  Task task = rosenbrock_task(length);
  task.shape = SHAPE_BOX;
  for (int index = 0; index < length; index++) {
    double centre = next_random(&seed);
    double kind = next_random(&seed);
    task.start[index] = 3 * next_random(&seed);
    task.lower[index] = kind < -0.6 ? -INFINITY : centre;
    task.upper[index] = kind > 0.6 ? INFINITY : kind > 0.4 ? centre : centre + 1;
  }
  return task;
}

// The Karush-Kuhn-Tucker conditions: a variable's gradient is zero, or presses it onto a bound.
static void assert_optimal(const Fixture *fixture, double tolerance) {
  const Task *task = &fixture->task;
  double gradient[MAX_LENGTH] = {0};
  task->function(task, fixture->x, gradient, NULL, NULL);
  for (int index = 0; index < task->length; index++) {
    if (fixture->x[index] != (gradient[index] > 0 ? task->lower[index] : task->upper[index])) {
      assert_near(gradient[index], 0, tolerance);
    }
  }
}

TEST(lbfgs_finds_optimal_points_in_random_boxes) {
  for (unsigned seed = 1; seed <= 60; seed++) {
    gad_search search = seed % 2 ? GAD_SEARCH_WOLFE : GAD_SEARCH_BACKTRACKING;
    Fixture *fixture =
        fixture_create(random_box(seed, seed % 3 ? 30 : 2), GAD_METHOD_LBFGS, search);
    fixture_solve(fixture);
    require(fixture->status->converged, "seed %u: %s", seed, fixture->status->message);
    assert_optimal(fixture, 1e-4);
    fixture_destroy(fixture);
  }
}

// A convex quadratic with a narrow valley that runs into the bounds.
static Task boxed_valley(unsigned seed) {
  enum { LENGTH = 6 };
  Task task = random_box(seed, LENGTH);
  task.function = rayleigh_task().function;
  for (int row = 0; row < LENGTH; row++) {
    for (int column = 0; column < LENGTH; column++) {
      task.a[row * LENGTH + column] = 1.0 / (row + column + 1) + (row == column ? 1e-3 : 0);
    }
  }
  return task;
}

// A step that projection has made nearly level would change f too little to show in a float.
TEST(a_projected_step_does_not_end_a_run_early) {
  for (unsigned seed = 1; seed <= 300; seed++) {
    double values[2];
    for (int precision = GAD_DOUBLE; precision <= GAD_FLOAT; precision++) {
      Fixture *fixture = fixture_create(boxed_valley(seed), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
      fixture->precision = (gad_precision)precision;
      fixture_solve(fixture);
      values[precision] = fixture->status->value;
      fixture_destroy(fixture);
    }
    assert_near(values[GAD_FLOAT], values[GAD_DOUBLE], 1e-4 * fmax(1, values[GAD_DOUBLE]));
  }
}

TEST(distant_bounds_do_not_change_the_steps) {
  Task boxed = rosenbrock_task(4);
  boxed.shape = SHAPE_BOX;
  boxed.lower[0] = -1e3;
  Fixture *with = fixture_create(boxed, GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  Fixture *without = fixture_create(rosenbrock_task(4), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  for (int step = 0; step < 20; step++) {
    fixture_step(with);
    fixture_step(without);
    assert_near(with->x[0], without->x[0], 1e-8);
  }
  fixture_destroy(with);
  fixture_destroy(without);
}

// A fixed variable that nothing is coupled to leaves the model of the others as it was, so the
// compact form and the two-loop recursion must agree.
TEST(the_subspace_step_is_the_quasi_newton_step) {
  Task pinned = rosenbrock_task(4);
  pinned.shape = SHAPE_BOX;
  pinned.lower[2] = pinned.upper[2] = pinned.lower[3] = pinned.upper[3] = 1;
  Fixture *with = fixture_create(pinned, GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  Fixture *without = fixture_create(rosenbrock_task(2), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  for (int step = 0; step < 20; step++) {
    fixture_step(with);
    fixture_step(without);
    assert_near(with->x[0], without->x[0], 1e-7);
  }
  fixture_destroy(with);
  fixture_destroy(without);
}

TEST(a_start_is_clamped_and_a_corner_is_converged) {
  for (int precision = GAD_DOUBLE; precision <= GAD_FLOAT; precision++) {
    Task task = squares_task();
    task.shape = SHAPE_BOX;
    memcpy(task.lower, (double[]){1.3, -9}, 2 * sizeof(double));
    memcpy(task.upper, (double[]){2, -2.1}, 2 * sizeof(double));
    Fixture *fixture = fixture_create(task, GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
    fixture->precision = (gad_precision)precision;
    assert_int_equal(fixture_solve(fixture), GAD_GRADIENT_CONVERGED);
    assert_int_equal(fixture->call_count, 1);
    assert_near(fixture->x[0], 1.3, 3e-7);
    assert_near(fixture->status->gradient_norm, 0, 0);
    fixture_destroy(fixture);
  }
}

TEST(long_steps_that_reach_one_corner_evaluate_it_once) {
  Task task = rosenbrock_task(2);
  task.shape = SHAPE_BOX;
  task.lower[0] = task.lower[1] = -1.5;
  task.upper[0] = task.upper[1] = 1.5;
  for (int search = GAD_SEARCH_BACKTRACKING; search <= GAD_SEARCH_WOLFE; search++) {
    Fixture *fixture = fixture_create(task, GAD_METHOD_GRADIENT, (gad_search)search);
    fixture->options.max_iterations = 20;
    assert_int_equal(fixture_solve(fixture), GAD_ITERATION_LIMIT);
    assert_true(fixture->status->trials >= fixture->status->gradient_evaluations);
    assert_true(fixture->status->value < 5);
    fixture_destroy(fixture);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(lbfgs_finds_optimal_points_in_random_boxes),
      cmocka_unit_test(a_projected_step_does_not_end_a_run_early),
      cmocka_unit_test(distant_bounds_do_not_change_the_steps),
      cmocka_unit_test(the_subspace_step_is_the_quasi_newton_step),
      cmocka_unit_test(a_start_is_clamped_and_a_corner_is_converged),
      cmocka_unit_test(long_steps_that_reach_one_corner_evaluate_it_once),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
