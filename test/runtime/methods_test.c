// Each method takes the steps that its formula says, worked out here independently.
#include "support/fixture.h"

// Returns the value.
static double gradient_at(const Task *task, const double *x, double *gradient) {
  memset(gradient, 0, (size_t)task->length * sizeof *gradient);
  return task->function(task, x, gradient, NULL, NULL);
}

static void assert_at(const Fixture *fixture, const double *x, double tolerance) {
  for (int index = 0; index < fixture->task.length; index++) {
    assert_near(fixture->x[index], x[index], tolerance);
  }
}

TEST(first_order_methods_follow_their_formulas) {
  for (int method = GAD_METHOD_GRADIENT; method <= GAD_METHOD_SCALAR_ADAM; method++) {
    Fixture *fixture = fixture_create(beale_task(), (gad_method)method, GAD_SEARCH_STATIC);
    double x[2] = {1, 1}, moment[2] = {0}, first[2] = {0}, second[2] = {0}, g[2];
    double scalar = 0;
    for (int t = 1; t <= 20; t++) {
      gradient_at(&fixture->task, x, g);
      scalar = 0.999 * scalar + 0.001 * (g[0] * g[0] + g[1] * g[1]);
      for (int i = 0; i < 2; i++) {
        moment[i] = 0.9 * moment[i] + g[i];
        first[i] = 0.9 * first[i] + 0.1 * g[i];
        second[i] = 0.999 * second[i] + 0.001 * g[i] * g[i];
        double corrected = first[i] / (1 - pow(0.9, t));
        const double steps[] = {g[i], moment[i],
                                corrected / (sqrt(second[i] / (1 - pow(0.999, t))) + 1e-8),
                                corrected / sqrt(scalar / (1 - pow(0.999, t)) + 1e-8)};
        x[i] -= 1e-3 * steps[method - GAD_METHOD_GRADIENT];
      }
      fixture_step(fixture);
      assert_at(fixture, x, 1e-14);
    }
    fixture_destroy(fixture);
  }
}

enum { N = 4, STEPS = 14 };

static double dot(const double *left, const double *right) {
  double sum = 0;
  for (int i = 0; i < N; i++) {
    sum += left[i] * right[i];
  }
  return sum;
}

static void update_inverse(double inverse[N][N], const double *s, const double *y, bool dfp) {
  double hy[N];
  for (int i = 0; i < N; i++) {
    hy[i] = dot(inverse[i], y);
  }
  double sy = dot(s, y), yhy = dot(y, hy);
  for (int i = 0; i < N; i++) {
    for (int j = 0; j < N; j++) {
      inverse[i][j] +=
          s[i] * s[j] / sy + (dfp ? -hy[i] * hy[j] / yhy
                                  : (yhy * s[i] * s[j] / sy - s[i] * hy[j] - hy[i] * s[j]) / sy);
    }
  }
}

// Under Static nothing is rescaled, so the steps are the textbook's.
static void follow_quasi_newton_formulas(gad_method method) {
  const int history = 3;
  bool limited = method == GAD_METHOD_LBFGS;
  Fixture *fixture = fixture_create(powell_singular_task(), method, GAD_SEARCH_STATIC);
  fixture->options.history = (size_t)history;
  double x[N] = {3, -1, 0, 1}, s[STEPS][N], y[STEPS][N], g[N], next_g[N];
  for (int t = 0; t < STEPS; t++) {
    double inverse[N][N] = {{0}};
    for (int i = 0; i < N; i++) {
      inverse[i][i] = limited && t > 0 ? dot(s[t - 1], y[t - 1]) / dot(y[t - 1], y[t - 1]) : 1;
    }
    for (int pair = limited && t > history ? t - history : 0; pair < t; pair++) {
      update_inverse(inverse, s[pair], y[pair], method == GAD_METHOD_DFP);
    }
    gradient_at(&fixture->task, x, g);
    fixture_step(fixture);
    gad_set_step(fixture->optimizer, limited ? 1 : 0.02); // Safe once there is a pair.
    gradient_at(&fixture->task, fixture->x, next_g);
    for (int i = 0; i < N; i++) {
      s[t][i] = fixture->x[i] - x[i];
      y[t][i] = next_g[i] - g[i];
      assert_near(s[t][i], -fixture->status->step_length * dot(inverse[i], g), 1e-10);
      x[i] = fixture->x[i];
    }
    assert_near(fixture->status->x_change, sqrt(dot(s[t], s[t])), 1e-12);
    assert_near(fixture->status->x_change_relative, sqrt(dot(s[t], s[t]) / dot(x, x)), 1e-12);
    assert_near(fixture->status->gradient_change, sqrt(dot(y[t], y[t])), 1e-10);
  }
  fixture_destroy(fixture);
}

TEST(quasi_newton_methods_follow_their_formulas) {
  for (int method = GAD_METHOD_LBFGS; method <= GAD_METHOD_DFP; method++) {
    follow_quasi_newton_formulas((gad_method)method);
  }
}

// a[0] - x + x^a[1]
// NOLINTBEGIN(readability-non-const-parameter): the signature is TaskFunction's.
static double power(const Task *task, const double *x, double *gradient, const double *direction,
                    double *product) {
  (void)direction, (void)product;
  if (gradient) {
    gradient[0] += task->a[1] * pow(x[0], task->a[1] - 1) - 1;
  }
  return task->a[0] - x[0] + pow(x[0], task->a[1]);
}
// NOLINTEND(readability-non-const-parameter)

// Takes two steps on `power`, and checks the curvature that the second assumed. Zero `over_secant`
// stands for the true one.
static void assert_assumes(double offset, double exponent, double start, double over_secant) {
  Task task = {
      .name = "power", .function = power, .length = 1, .start = {start}, .a = {offset, exponent}};
  Fixture *fixture = fixture_create(task, GAD_METHOD_LBFGS, GAD_SEARCH_DEFAULT);
  double start_slope, slope;
  gradient_at(&task, &start, &start_slope);
  fixture_step(fixture);
  double x = fixture->x[0];
  gradient_at(&task, &x, &slope);
  fixture_step(fixture);
  double assumed = -slope * fixture->status->step_length / (fixture->x[0] - x);
  double expected = over_secant > 0 ? over_secant * (slope - start_slope) / (x - start)
                                    : exponent * (exponent - 1) * pow(x, exponent - 2);
  assert_near(assumed / expected, 1, 1e-10);
  fixture_destroy(fixture);
}

TEST(lbfgs_learns_the_curvature_at_the_end_of_a_step) {
  assert_assumes(0, 3, 3, 0);     // On a cubic that makes it Newton's method.
  assert_assumes(1e13, 3, 3, 1);  // Here the values are too coarse to say.
  assert_assumes(0, 10, 2, 0.25); // And here the cubic would bend down.
}

// Whether a method learns from a first step along -(1, slope), on a diagonal quadratic.
static bool learns_from(gad_method method, double second_curvature, double slope) {
  Task task = {.name = "diagonal",
               .function = rayleigh_task().function,
               .length = 2,
               .start = {1, slope / second_curvature},
               .a = {0.5, 0, 0, second_curvature / 2}};
  Fixture *fixture = fixture_create(task, method, GAD_SEARCH_STATIC);
  fixture->options.step = 0.5;
  disable_convergence(&fixture->options);
  fixture_step(fixture);
  double downhill = fixture->x[1] * (1 - 0.5 * second_curvature);
  fixture_step(fixture);
  assert_int_equal(fixture->status->iterations, 2);
  bool learned = fabs(fixture->x[1] / downhill - 1) > 1e-6;
  fixture_destroy(fixture);
  return learned;
}

TEST(a_pair_is_skipped_for_cancellation_but_not_for_bad_scaling) {
  for (int method = GAD_METHOD_LBFGS; method <= GAD_METHOD_DFP; method++) {
    assert_true(learns_from((gad_method)method, 1e20, 1e-10));  // s'y = 2e-10 |s| |y|
    assert_false(learns_from((gad_method)method, 1e40, 1e-20)); // s'y = 2e-20 |s| |y|
    assert_true(learns_from((gad_method)method, -1 + 1e-6, 1));
    assert_false(learns_from((gad_method)method, -1 + 1e-10, 1));
  }
}

TEST(newton_solves_a_quadratic_in_one_step) {
  Task task = rayleigh_task();
  task.shape = SHAPE_FREE;
  task.columns = 0;
  Fixture *fixture = fixture_create(task, GAD_METHOD_NEWTON, GAD_SEARCH_DEFAULT);
  for (int index = 0; index < task.length; index++) {
    int diagonal = index * (task.length + 1);
    fixture->task.a[diagonal] += 10; // Makes it convex.
  }
  fixture_step(fixture);
  assert_at(fixture, (double[MAX_LENGTH]){0}, 1e-15);
  assert_int_equal(fixture->status->hessian_products, task.length);
  assert_int_equal(fixture->status->gradient_evaluations, 2);
  fixture_destroy(fixture);
}

// The plain Newton step from here leads up to the maximum at pi/2.
TEST(newton_goes_downhill_where_the_curvature_is_negative) {
  for (int method = GAD_METHOD_NEWTON; method <= GAD_METHOD_NEWTON_CG; method++) {
    Fixture *fixture = fixture_create(sines_task(), (gad_method)method, GAD_SEARCH_STATIC);
    fixture->options.step = 0.125;
    fixture_step(fixture);
    assert_true(fixture->x[0] < 0.99 && fixture->x[0] > 0.5);
    assert_int_equal(fixture->status->retries, 0);
    fixture_destroy(fixture);
  }
}

TEST(a_singular_hessian_leaves_the_idle_variable_alone) {
  Task task = rayleigh_task();
  task = (Task){.name = "flat", .function = task.function, .length = 2, .start = {1, 1}, .a = {1}};
  Fixture *fixture = fixture_create(task, GAD_METHOD_NEWTON, GAD_SEARCH_DEFAULT);
  assert_int_equal(fixture_solve(fixture), GAD_GRADIENT_CONVERGED);
  assert_at(fixture, (double[]){0, 1}, 1e-15);
  fixture_destroy(fixture);
}

static int momentum_rule(void *context, const gad_update *update) {
  double *moment = update->state;
  for (size_t index = 0; index < update->length; index++) {
    moment[index] = 0.9 * moment[index] + ((const double *)update->gradient)[index];
    ((double *)update->step)[index] = -1e-3 * moment[index];
  }
  return context && update->iteration == 3 ? INJECTED_CODE : 0;
}

static Fixture *with_rule(Task task) {
  Fixture *fixture = fixture_create(task, GAD_METHOD_USER, GAD_SEARCH_DEFAULT);
  fixture->options.rule = momentum_rule;
  fixture->options.rule_state_count = fixture->options.rule_transported_count = 1;
  fixture->options.max_iterations = 50;
  return fixture;
}

TEST(a_user_rule_can_reproduce_momentum_on_any_geometry) {
  const Task tasks[] = {beale_task(), boxed_rosenbrock_task(), pca_task(SHAPE_STIEFEL)};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    Fixture *own = with_rule(tasks[task]);
    Fixture *built_in = fixture_create(tasks[task], GAD_METHOD_MOMENTUM, GAD_SEARCH_STATIC);
    built_in->options.max_iterations = 50;
    assert_int_equal(fixture_solve(own), GAD_ITERATION_LIMIT);
    fixture_solve(built_in);
    assert_at(own, built_in->x, 1e-12);
    fixture_destroy(own);
    fixture_destroy(built_in);
  }
}

TEST(a_failing_rule_stops_the_run) {
  Fixture *fixture = with_rule(beale_task());
  fixture->options.rule_context = fixture;
  assert_int_equal(fixture_solve(fixture), GAD_CALLBACK_FAILED);
  assert_int_equal(fixture->status->callback_code, INJECTED_CODE);
  assert_int_equal(fixture->status->iterations, 2);
  assert_consistent(fixture);
  fixture_destroy(fixture);
}

typedef struct Mixture {
  Task tasks[4];
  double x[4][MAX_LENGTH];
} Mixture;

static int evaluate_mixture(void *context, const gad_call *call, double *value) {
  const Mixture *mixture = context;
  *value = 0;
  for (size_t index = 0; index < COUNT(mixture->tasks); index++) {
    const Task *task = &mixture->tasks[index];
    *value += task->function(task, call->x[index], call->gradient[index], NULL, NULL);
  }
  return 0;
}

TEST(lbfgs_and_first_order_methods_take_any_mix_of_groups) {
  const gad_method methods[] = {GAD_METHOD_LBFGS, GAD_METHOD_MOMENTUM, GAD_METHOD_ADAM};
  for (size_t method = 0; method < COUNT(methods); method++) {
    Mixture mixture = {.tasks = {squares_task(), procrustes_task(), boxed_rosenbrock_task(),
                                 pca_task(SHAPE_GRASSMANN)}};
    gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate_mixture};
    gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, &mixture);
    double minimum = 0;
    for (size_t index = 0; index < COUNT(mixture.tasks); index++) {
      const Task *task = &mixture.tasks[index];
      memcpy(mixture.x[index], task->start, sizeof task->start);
      gad_problem_add(problem, task->name, mixture.x[index], (size_t)task->length);
      constrain_as(problem, task->name, task);
      minimum += task->minimum;
    }
    gad_options options;
    gad_options_defaults(&options, sizeof options);
    options.method = methods[method];
    options.max_iterations = methods[method] == GAD_METHOD_LBFGS ? 300 : 50000;
    gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
    require(optimizer, "no optimizer");
    gad_solve(optimizer);
    require(gad_get_status(optimizer)->converged, "%s", gad_get_status(optimizer)->message);
    assert_near(gad_get_status(optimizer)->value, minimum, 1e-9);
    assert_near(mixture.x[2][0], 0.5, 0);
    gad_optimizer_destroy(optimizer);
    gad_problem_destroy(problem);
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(first_order_methods_follow_their_formulas),
      cmocka_unit_test(quasi_newton_methods_follow_their_formulas),
      cmocka_unit_test(lbfgs_learns_the_curvature_at_the_end_of_a_step),
      cmocka_unit_test(a_pair_is_skipped_for_cancellation_but_not_for_bad_scaling),
      cmocka_unit_test(newton_solves_a_quadratic_in_one_step),
      cmocka_unit_test(newton_goes_downhill_where_the_curvature_is_negative),
      cmocka_unit_test(a_singular_hessian_leaves_the_idle_variable_alone),
      cmocka_unit_test(a_user_rule_can_reproduce_momentum_on_any_geometry),
      cmocka_unit_test(a_failing_rule_stops_the_run),
      cmocka_unit_test(lbfgs_and_first_order_methods_take_any_mix_of_groups),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
