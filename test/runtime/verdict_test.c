// What a run says of the point where it ends: saddles, plateaus, kinks, noise and bounds.
#include "support/check.h"

enum { MOST = 600 };

// Returns f, and sets the gradient.
typedef double Function(size_t n, const double *x, double *g);

typedef struct Run {
  Function *function;
  size_t length;
  double x[MOST];
  const double *lower;
  const double *upper;
  gad_method method;
  double tolerance;
  gad_status status;
} Run;

static int evaluate(void *context, const gad_call *call, double *value) {
  const Run *run = context;
  *value = run->function(run->length, run->x, call->gradient[0]);
  return 0;
}

static const gad_status *solve(Run *run) {
  gad_callbacks callbacks = {.size = sizeof callbacks, .value_gradient = evaluate};
  gad_problem *problem = gad_problem_create(GAD_DOUBLE, &callbacks, run);
  gad_problem_add(problem, "x", run->x, run->length);
  if (run->lower || run->upper) {
    gad_problem_set_box(problem, "x", run->lower, run->length, run->upper, run->length);
  }
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = run->method;
  options.scaled_gradient_tolerance = run->tolerance > 0 ? run->tolerance : GAD_AUTO;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, NULL);
  require(optimizer, "no optimizer");
  gad_solve(optimizer);
  run->status = *gad_get_status(optimizer);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
  return &run->status;
}

#define assert_reaches(run, least, tolerance)                                                      \
  do {                                                                                             \
    const gad_status *reached = solve(run);                                                        \
    require(reached->converged &&fabs(reached->value - (least)) <= (tolerance),                    \
            "f = %.17g after %ld iterations; %s", reached->value, reached->iterations,             \
            reached->message);                                                                     \
  } while (0)

// A saddle at the origin, in the last variable, with minima of -1/4.
static double saddle(size_t n, const double *x, double *g) {
  double last = x[n - 1];
  double value = last * last * (last * last - 1);
  g[n - 1] = last * (4 * last * last - 2);
  for (size_t i = 0; i + 1 < n; i++) {
    value += (double)(1 + i % 3) * x[i] * x[i];
    g[i] = 2 * (double)(1 + i % 3) * x[i];
  }
  return value;
}

static double product(size_t n, const double *x, double *g) {
  (void)n;
  double r = x[0] * x[1] - 3;
  g[0] = 2 * r * x[1];
  g[1] = 2 * r * x[0];
  return r * r;
}

static double inflection(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = x[0] * x[0] * (3 + 4 * x[0]);
  return 1 + x[0] * x[0] * x[0] * (1 + x[0]);
}

TEST(a_saddle_is_left_even_from_its_ridge) {
  const gad_method methods[] = {GAD_METHOD_LBFGS, GAD_METHOD_BFGS, GAD_METHOD_GRADIENT};
  for (size_t method = 0; method < COUNT(methods); method++) {
    assert_reaches((&(Run){.function = saddle, 2, {1, 0}, .method = methods[method]}), -0.25,
                   1e-14);
    assert_reaches((&(Run){.function = saddle, 2, {0, 0}, .method = methods[method]}), -0.25,
                   1e-14);
    assert_reaches((&(Run){.function = saddle, 100, {1, 2, 3}, .method = methods[method]}), -0.25,
                   1e-14);
    assert_reaches((&(Run){.function = product, 2, {0, 0}, .method = methods[method]}), 0, 1e-14);
    assert_reaches((&(Run){.function = product, 2, {1, -1}, .method = methods[method]}), 0, 1e-14);
    assert_reaches((&(Run){.function = inflection, 1, {0}, .method = methods[method]}),
                   1 - 27.0 / 256, 1e-14);
  }
  assert_reaches((&(Run){.function = product, 2, {0, 0}, .lower = (double[]){0, 0}}), 0, 1e-14);
}

TEST(a_fixed_step_does_not_call_a_saddle_converged) {
  Run run = {.function = saddle, 2, {0, 0}, .method = GAD_METHOD_ADAM};
  assert_false(solve(&run)->converged);
  assert_true(run.x[0] == 0 && run.x[1] == 0);
}

// Data that rise to a level, and a model that saturates at once if x[1] is large.
static double saturation(size_t n, const double *x, double *g) {
  (void)n;
  double value = 0;
  for (int t = 1; t <= 8; t++) {
    double decay = exp(-x[1] * t);
    double r = x[0] * (1 - decay) - 5 * (1 - exp(-0.4 * t));
    value += r * r;
    g[0] += 2 * r * (1 - decay);
    g[1] += 2 * r * x[0] * t * decay;
  }
  return value;
}

// Only the even variables matter.
static double half_used(size_t n, const double *x, double *g) {
  double value = 1;
  for (size_t i = 0; i < n; i += 2) {
    value += cosh(x[i] - 2);
    g[i] = sinh(x[i] - 2);
  }
  return value;
}

static double distant_dip(size_t n, const double *x, double *g) {
  (void)n;
  double dip = exp(-(x[0] - 777) * (x[0] - 777) * 1e6);
  g[0] = 2e6 * (x[0] - 777) * dip;
  return 1 - dip;
}

static double sum_only(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = g[1] = sinh(x[0] + x[1] - 3);
  return cosh(x[0] + x[1] - 3);
}

TEST(a_plateau_is_left_if_it_has_an_edge) {
  assert_reaches((&(Run){.function = saturation, 2, {1, 100}}), 0, 1e-20);
  assert_reaches((&(Run){.function = saturation, 2, {1, 1e6}}), 0, 1e-20);
}

TEST(a_plateau_is_named) {
  Run run = {.function = half_used, 4, {1, 1, 1, 0}};
  assert_reaches(&run, 3, 1e-14);
  assert_contains(run.status.message, "f does not depend on x[1] or x[3] here");
  assert_true(run.x[1] == 1 && run.x[3] == 0);

  run = (Run){.function = half_used, MOST, {1, 1}};
  assert_reaches(&run, 1 + MOST / 2.0, 1e-12);
  assert_contains(run.status.message, "x[9], x[11] or 294 more here");

  run = (Run){.function = distant_dip, 1, {1}};
  assert_int_equal(solve(&run)->reason, GAD_PLATEAU);
  assert_false(run.status.converged);
  assert_contains(run.status.message, "f does not depend on x here");

  run = (Run){.function = sum_only, 2, {1, 1}};
  assert_reaches(&run, 1, 1e-15);
  assert_null(strstr(run.status.message, "does not depend"));
}

// f is 0 at its minimum, but only because terms near 100 cancel.
static double cancelling(size_t n, const double *x, double *g) {
  double value = 0;
  for (size_t i = 0; i < n; i++) {
    double gap = x[i] - (i > 0 ? x[i - 1] : 0.3);
    value += 100 * cosh(gap);
    g[i] += 100 * sinh(gap);
    g[i > 0 ? i - 1 : 0] -= i > 0 ? 100 * sinh(gap) : 0;
  }
  return value - 100 * (double)n;
}

static double quartic(size_t n, const double *x, double *g) {
  double value = 0;
  for (size_t i = 0; i < n; i++) {
    double gap = x[i] - (double)i;
    value += gap * gap * gap * gap;
    g[i] = 4 * gap * gap * gap;
  }
  return value;
}

static double raised_quartic(size_t n, const double *x, double *g) {
  return 1 + quartic(n, x, g);
}

// As from an inner solver with a tolerance of its own.
static double noisy(size_t n, const double *x, double *g) {
  return (2 + saddle(n, x, g)) * (1 + 1e-10 * sin(1e15 * (x[0] + x[1])));
}

TEST(a_minimum_that_rounding_blurs_has_converged) {
  for (size_t length = 1; length <= 64; length *= 4) {
    assert_reaches((&(Run){.function = cancelling, length, {1, 2}}), 0, 1e-11);
    assert_reaches((&(Run){.function = quartic, length, {1, 2}}), 0, 1e-20);
    assert_reaches((&(Run){.function = raised_quartic, length, {1, 2}}), 1, 1e-13);
  }
  assert_reaches((&(Run){.function = noisy, 2, {1, 2}}), 1.75, 1e-9);
}

// A peak of width 1 at a time of 1.7e9.
static double late_peak(size_t n, const double *x, double *g) {
  (void)n;
  double value = 0;
  for (int t = -5; t <= 5; t++) {
    double gap = 1.7e9 + t - x[1];
    double shape = exp(-gap * gap / 2);
    double r = x[0] * shape - 3 * exp(-(t - 0.25) * (t - 0.25) / 2);
    value += r * r;
    g[0] += 2 * r * shape;
    g[1] += 2 * r * x[0] * shape * gap;
  }
  return value;
}

// One variable is in units of 1e-12, and starts at 0 with no slope, so nothing gives that away.
static double hidden_unit(size_t n, const double *x, double *g) {
  double r = 1e-12 * x[0] - x[1];
  double value = r * r;
  g[0] = 2e-12 * r;
  g[1] = -2 * r;
  for (size_t i = 1; i < n; i++) {
    value += cosh(x[i] - 1);
    g[i] += sinh(x[i] - 1);
  }
  return value;
}

TEST(a_variables_size_is_not_taken_for_its_scale) {
  assert_reaches((&(Run){.function = late_peak, 2, {1, 1.7e9 + 1}}), 0, 1e-12);
  assert_reaches((&(Run){.function = quartic, 2, {1e9, 1e9}}), 0, 1e-8);
  assert_reaches((&(Run){.function = hidden_unit, 2, {0}}), 1, 1e-13);
  assert_reaches((&(Run){.function = hidden_unit, MOST, {0}}), MOST - 1, 1e-10);
}

static double kinked_valley(size_t n, const double *x, double *g) {
  (void)n;
  double sign = x[1] > x[0] * x[0] ? 1 : -1;
  g[0] = -200 * sign * x[0] - 2 * (1 - x[0]);
  g[1] = 100 * sign;
  return 100 * fabs(x[1] - x[0] * x[0]) + (1 - x[0]) * (1 - x[0]);
}

TEST(a_stall_at_a_kink_is_not_convergence) {
  for (int start = 0; start < 40; start++) {
    Run run = {.function = kinked_valley,
               2,
               {-2 + 0.1 * start, 0.5},
               .method = start % 2 ? GAD_METHOD_LBFGS : GAD_METHOD_GRADIENT};
    require(!solve(&run)->converged || run.status.value < 1e-8, "start %d: f = %g; %s", start,
            run.status.value, run.status.message);
  }
}

// Its gradient knows nothing of the step at x[0] = 1.
static double stair(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = 2 * (x[0] - 2) + x[1];
  g[1] = 2 * x[1] + x[0];
  return (x[0] - 2) * (x[0] - 2) + x[1] * (x[1] + x[0]) + (x[0] + x[1] > 1 ? 100 : 0);
}

static double biased(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = 2 * x[0] + 0.1;
  g[1] = 2 * x[1];
  return 1 + x[0] * x[0] + x[1] * x[1];
}

TEST(a_jump_or_a_wrong_gradient_is_not_convergence) {
  for (int start = 1; start <= 20; start++) {
    Run run = {.function = stair, 2, {-0.1 * start, 0.05 * start}};
    require(!solve(&run)->converged || run.status.value < -1.25 + 1e-6, "f = %g; %s",
            run.status.value, run.status.message);
    run = (Run){.function = biased, 2, {0.3 * start - 2.9, 1}};
    assert_false(solve(&run)->converged);
    assert_contains(run.status.message, "check the gradient");
  }
}

// The sum of the distances to 15 numbers, on each of a few axes that are mixed together.
static double distances(size_t n, const double *x, double *g) {
  double value = 0;
  for (size_t axis = 0; axis < n; axis++) {
    size_t next = (axis + 1) % n;
    for (int number = -7; number <= 7; number++) {
      double gap = 2 * x[axis] + x[next] - 0.3 * number - 3;
      value += fabs(gap);
      g[axis] += 2 * ((gap > 0) - (gap < 0));
      g[next] += (gap > 0) - (gap < 0);
    }
  }
  return value;
}

static double lasso(size_t n, const double *x, double *g) {
  double value = 0;
  for (size_t i = 0; i < n; i++) {
    value += (x[i] - (double)i) * (x[i] - (double)i) + 3 * fabs(x[i]);
    g[i] = 2 * (x[i] - (double)i) + 3 * ((x[i] > 0) - (x[i] < 0));
  }
  return value;
}

TEST(a_minimum_at_a_kink_has_converged) {
  for (size_t length = 1; length <= 5; length++) {
    for (int start = -30; start <= 30; start++) {
      Run run = {.function = distances, length, {0.1 * start, 0.07 * start, -2}};
      assert_reaches(&run, 16.8 * (double)length, 1e-6);
    }
  }
  assert_reaches((&(Run){.function = lasso, 4, {0}}), 11.5, 1e-7);
  assert_reaches((&(Run){.function = lasso, 4, {5, -1, 2, 1}}), 11.5, 1e-7);
}

static double root(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = 0.5 / sqrt(x[0]);
  g[1] = 2 * (x[1] - 1);
  return sqrt(x[0]) + (x[1] - 1) * (x[1] - 1);
}

static double falling_root(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = 1 - 0.5 / sqrt(x[0]);
  return x[0] - sqrt(x[0]);
}

TEST(an_infinite_slope_on_a_bound_is_passed_over) {
  const double lower[] = {0, -9};
  for (int method = 0; method < 2; method++) {
    gad_method chosen = method ? GAD_METHOD_GRADIENT : GAD_METHOD_LBFGS;
    assert_reaches(
        (&(Run){.function = root, 2, {0, -3}, lower, (double[]){0, 9}, .method = chosen}), 0,
        1e-15);
    assert_reaches((&(Run){.function = root, 2, {0, -3}, lower, .method = chosen}), 0, 1e-15);
    assert_reaches((&(Run){.function = root, 2, {2, -3}, lower, .method = chosen}), 0, 1e-15);
    assert_reaches((&(Run){.function = falling_root, 1, {0}, lower, .method = chosen}), -0.25,
                   1e-15);
  }
  Run unboxed = {.function = root, 2, {2, -3}};
  assert_false(solve(&unboxed)->converged);
}

static double slide(size_t n, const double *x, double *g) {
  (void)n;
  g[0] = -1 / x[0];
  return -log(x[0]);
}

// A normal distribution's likelihood, for data that are all 3.
static double collapse(size_t n, const double *x, double *g) {
  (void)n;
  double score = (3 - x[0]) / x[1];
  g[0] = -2 * score / x[1];
  g[1] = 2 * (1 - score * score) / x[1];
  return 2 * log(x[1]) + score * score;
}

TEST(a_function_without_a_minimum_does_not_converge) {
  for (int start = 0; start < 20; start++) {
    Run run = {.function = collapse, 2, {0.1 * start, 1}};
    require(!solve(&run)->converged, "start %d: %s", start, run.status.message);
  }
  assert_false(solve(&(Run){.function = slide, 1, {1}})->converged);
}

TEST(a_looser_tolerance_ends_sooner_and_keeps_its_promise) {
  Run tight = {.function = raised_quartic, 3, {5, 5, 5}};
  Run loose = {.function = raised_quartic, 3, {5, 5, 5}, .tolerance = 1e-2};
  assert_reaches(&tight, 1, 1e-14);
  assert_reaches(&loose, 1, 1e-4);
  assert_true(loose.status.iterations < tight.status.iterations - 5);
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(a_saddle_is_left_even_from_its_ridge),
      cmocka_unit_test(a_fixed_step_does_not_call_a_saddle_converged),
      cmocka_unit_test(a_plateau_is_left_if_it_has_an_edge),
      cmocka_unit_test(a_plateau_is_named),
      cmocka_unit_test(a_minimum_that_rounding_blurs_has_converged),
      cmocka_unit_test(a_variables_size_is_not_taken_for_its_scale),
      cmocka_unit_test(a_stall_at_a_kink_is_not_convergence),
      cmocka_unit_test(a_jump_or_a_wrong_gradient_is_not_convergence),
      cmocka_unit_test(a_minimum_at_a_kink_has_converged),
      cmocka_unit_test(an_infinite_slope_on_a_bound_is_passed_over),
      cmocka_unit_test(a_function_without_a_minimum_does_not_converge),
      cmocka_unit_test(a_looser_tolerance_ends_sooner_and_keeps_its_promise),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
