// Bad problems and options are refused with a reason; gradients can be checked.
#include "support/fixture.h"

static int evaluate(void *context, const gad_call *call, double *value) {
  (void)context;
  const double *x = call->x[0];
  double *gradient = call->gradient[0];
  *value = x[0] * x[0] + 3 * x[1];
  gradient[0] = 2 * x[0];
  gradient[1] = 2; // Wrong on purpose.
  return 0;
}

static double data[6];

static gad_problem *six_numbers(void) {
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, NULL);
  memcpy(data, (double[]){1, 0, 0, 1, 0, 0}, sizeof data);
  assert_int_equal(gad_problem_add(problem, "w", data, 6), GAD_OK);
  return problem;
}

static void assert_refused(gad_problem *problem, const gad_options *options, const char *reason) {
  gad_error error;
  assert_null(gad_optimizer_create(problem, options, &error));
  assert_int_equal(error.code, GAD_ERROR_INVALID);
  assert_contains(error.message, reason);
  assert_null(gad_optimizer_create(problem, options, NULL));
  gad_problem_destroy(problem);
}

#define REFUSES(change, reason)                                                                    \
  do {                                                                                             \
    gad_problem *problem = six_numbers();                                                          \
    gad_options options;                                                                           \
    gad_options_defaults(&options, sizeof options);                                                \
    (void)(change);                                                                                \
    assert_refused(problem, &options, reason);                                                     \
  } while (0)

TEST(bad_problems_are_refused) {
  const double one = 1, two[] = {2, 2}, not_a_number = NAN;
  REFUSES(gad_problem_add(problem, "v", NULL, 1), "group 'v' is null");
  REFUSES(gad_problem_add(problem, NULL, data + 5, 1), "'default' overlaps one of group 'w'");
  REFUSES(gad_problem_add(problem, "v", &options, SIZE_MAX), "past 2147483647 parameters");
  REFUSES(gad_problem_set_sphere(problem, "v"), "no group named 'v'");
  REFUSES(gad_problem_set_box(problem, "w", two, 1, &one, 1), "bounds 2 and 1 of w[0]");
  REFUSES(gad_problem_set_box(problem, "w", &not_a_number, 1, NULL, 0), "bounds nan and inf");
  REFUSES(gad_problem_set_box(problem, "w", NULL, 0, two, 2), "2 upper bounds; give 1 or 6");
  REFUSES(gad_problem_set_stiefel(problem, "w", 2, 3), "rows >= columns");
  REFUSES(gad_problem_set_grassmann(problem, "w", 4, 2), "not 4 by 2");
  REFUSES(gad_problem_set_sphere(problem, "w"), "off its manifold");
  assert_refused(gad_problem_create(GAD_DOUBLE, NULL, NULL), NULL, "value_gradient");
  gad_callbacks callbacks = {.value_gradient = evaluate};
  assert_refused(gad_problem_create(GAD_DOUBLE, &callbacks, NULL), NULL, "gad_callbacks.size");
  callbacks.size = sizeof callbacks;
  assert_refused(gad_problem_create(GAD_DOUBLE, &callbacks, NULL), NULL, "no parameters");
}

TEST(bad_options_are_refused) {
  REFUSES(options.size = 0, "gad_options.size");
  REFUSES(options.size += 8, "newer libgad");
  REFUSES(memset(&options.method, 1, sizeof options.method), "no gad_method");
  REFUSES(memset(&options.search, 1, sizeof options.search), "no gad_search");
  REFUSES(memset(&options.retraction, 1, sizeof options.retraction), "no gad_retraction");
  REFUSES(options.history = 0, "history is 0");
  REFUSES(options.beta2 = 1, "beta2 is 1; it must be at least 0 and below 1");
  REFUSES(options.step = NAN, "step is nan");
  REFUSES(options.curvature = 1e-5, "between armijo and 1");
  REFUSES(options.gradient_tolerance = -0.5, "gradient_tolerance");
  REFUSES(options.min_iterations = 1001, "min_iterations");
  REFUSES(options.max_seconds = NAN, "max_seconds");
  REFUSES(options.method = GAD_METHOD_USER, "rule");
  REFUSES(options.method = GAD_METHOD_NEWTON_CG, "hessian_product");
  for (int method = GAD_METHOD_BFGS; method <= GAD_METHOD_NEWTON_CG; method++) {
    REFUSES(
        (options.method = (gad_method)method, gad_problem_set_box(problem, "w", NULL, 0, NULL, 0)),
        "in a box");
  }
  REFUSES((options.method = GAD_METHOD_NEWTON, gad_problem_set_stiefel(problem, "w", 3, 2)),
          "use newton-cg");
}

TEST(an_older_options_struct_keeps_the_newer_defaults) {
  Fixture *fixture = fixture_create(rosenbrock_task(2), GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  memset(&fixture->options, 0xff, sizeof fixture->options);
  gad_options_defaults(&fixture->options, offsetof(gad_options, max_iterations));
  assert_int_equal(fixture->options.max_iterations, -1);
  assert_int_equal(fixture_solve(fixture), GAD_GRADIENT_CONVERGED);
  fixture_destroy(fixture);
}

TEST(bounds_run_across_a_groups_arrays) {
  double more[2] = {0};
  const double lower[] = {1, 2, 3, 4, 5, 6, 7, 8};
  gad_problem *problem = six_numbers();
  gad_problem_add(problem, "w", more, 2);
  assert_int_equal(gad_problem_set_box(problem, "w", lower, 8, NULL, 0), GAD_OK);
  gad_optimizer_destroy(gad_optimizer_create(problem, NULL, NULL));
  assert_true(data[5] == 6 && more[1] == 8);
  assert_int_equal(gad_problem_array_count(problem), 2);
  assert_ptr_equal(gad_problem_array(problem, 1).data, more);
  assert_null(gad_problem_array(problem, 2).data);
  gad_problem_destroy(problem);
}

TEST(the_check_finds_the_wrong_entry) {
  gad_problem *problem = six_numbers();
  gad_gradient_check check;
  assert_int_equal(gad_check_gradient(problem, &check, NULL), GAD_OK);
  assert_int_equal(check.index, 1);
  assert_near(check.numeric, 3, 1e-9);
  assert_near(check.worst_error, 1.0 / 3, 1e-9);
  gad_problem_destroy(problem);
}

TEST(the_check_passes_right_gradients_without_leaving_a_box) {
  for (int precision = GAD_DOUBLE; precision <= GAD_FLOAT; precision++) {
    Task task = rosenbrock_task(4);
    task.shape = SHAPE_BOX;
    task.lower[1] = task.upper[1] = task.upper[3] = 1;
    Fixture *fixture = fixture_create(task, GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
    fixture->precision = (gad_precision)precision;
    gad_gradient_check check;
    assert_int_equal(gad_check_gradient(fixture_problem(fixture), &check, NULL), GAD_OK);
    assert_near(check.worst_error, 0, precision == GAD_FLOAT ? 1e-3 : 1e-8);
    fixture->may_repeat = true;
    fixture->fault = FAULT_CODE;
    fixture->first_faulty_call = fixture->call_count + 1;
    gad_error error;
    assert_int_equal(gad_check_gradient(fixture->problem, &check, &error), GAD_ERROR_CALLBACK);
    assert_true(precision == GAD_FLOAT ? fixture->storage.floats[0] == -1.2F
                                       : fixture->storage.doubles[0] == -1.2);
    fixture_destroy(fixture);
  }
}

TEST(orthonormalizing_keeps_directions_and_refuses_dependent_columns) {
  float matrix[] = {-3, 1, 4, 0, 0, 2};
  assert_int_equal(gad_orthonormalize(GAD_FLOAT, matrix, 3, 2, NULL), GAD_OK);
  assert_near(matrix[0], -0.6, 1e-7);
  assert_near(matrix[0] * matrix[1] + matrix[2] * matrix[3], 0, 1e-7);
  assert_true(matrix[5] > 0);
  double dependent[] = {1, 2, 2, 4, 3, 6};
  assert_int_equal(gad_orthonormalize(GAD_DOUBLE, dependent, 3, 2, NULL), GAD_ERROR_INVALID);
  assert_near(dependent[1], 2, 0);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(bad_problems_are_refused),
      cmocka_unit_test(bad_options_are_refused),
      cmocka_unit_test(an_older_options_struct_keeps_the_newer_defaults),
      cmocka_unit_test(bounds_run_across_a_groups_arrays),
      cmocka_unit_test(the_check_finds_the_wrong_entry),
      cmocka_unit_test(the_check_passes_right_gradients_without_leaving_a_box),
      cmocka_unit_test(orthonormalizing_keeps_directions_and_refuses_dependent_columns),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
