// Every method reaches the reference solution of every problem that it applies to.
#include "support/fixture.h"

static const gad_method curvature_methods[] = {GAD_METHOD_LBFGS, GAD_METHOD_BFGS, GAD_METHOD_DFP,
                                               GAD_METHOD_NEWTON_CG, GAD_METHOD_NEWTON};
static const gad_method first_order_methods[] = {GAD_METHOD_GRADIENT, GAD_METHOD_MOMENTUM,
                                                 GAD_METHOD_ADAM, GAD_METHOD_SCALAR_ADAM};
static const gad_search descent_searches[] = {GAD_SEARCH_BACKTRACKING, GAD_SEARCH_WOLFE};

static int misses;

// Reports every miss, rather than only the first, and destroys the fixture.
static void solve_and_compare(Fixture *fixture) {
  const Task *task = &fixture->task;
  bool single = fixture->precision == GAD_FLOAT;
  fixture_solve(fixture);
  assert_consistent(fixture);
  double excess = fabs(fixture->status->value - task->minimum) / fmax(1, fabs(task->minimum));
  double distance = 0;
  for (int index = 0; task->has_solution && index < task->length; index++) {
    distance = fmax(distance, fabs(fixture->x[index] - task->solution[index]) /
                                  fmax(1, fabs(task->solution[index])));
  }
  if (!fixture->status->converged || !(excess <= (single ? 1e-4 : 1e-10)) ||
      !(distance <= (single ? 1e-2 : 1e-5))) {
    print_error(
        "%s, %s, %s, retraction %d%s: f is off by %g and x by %g after %ld iterations; %s\n",
        task->name, gad_method_name(fixture->options.method),
        gad_search_name(fixture->options.search), fixture->options.retraction,
        single ? ", float" : "", excess, distance, fixture->status->iterations,
        fixture->status->message);
    misses++;
  }
  fixture_destroy(fixture);
}

static void assert_no_misses(void) {
  int count = misses;
  misses = 0;
  assert_int_equal(count, 0);
}

static Fixture *prepare(Task task, gad_method method, gad_search search) {
  Fixture *fixture = fixture_create(task, method, search);
  fixture->options.max_iterations = 100000;
  if (method == GAD_METHOD_DFP) {
    fixture->options.curvature = 0.1;
  }
  if (method == GAD_METHOD_ADAM || method == GAD_METHOD_SCALAR_ADAM) {
    fixture->options.step = 0.01;
    // A fixed step overshoots and turns, and f can be level for one step as it does.
    fixture->options.value_tolerance = fixture->options.value_tolerance_relative = GAD_OFF;
  }
  return fixture;
}

TEST(curvature_methods_solve_the_classic_problems) {
  const Task tasks[] = {rosenbrock_task(2),
                        rosenbrock_task(100),
                        beale_task(),
                        wood_task(),
                        helical_valley_task(),
                        powell_singular_task(),
                        brown_badly_scaled_task(),
                        sines_task()};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (size_t method = 0; method < COUNT(curvature_methods); method++) {
      for (size_t search = 0; search < COUNT(descent_searches); search++) {
        solve_and_compare(
            prepare(tasks[task], curvature_methods[method], descent_searches[search]));
      }
    }
  }
  assert_no_misses();
}

TEST(curvature_methods_solve_them_in_float) {
  const Task tasks[] = {rosenbrock_task(2),    beale_task(),           wood_task(),
                        helical_valley_task(), powell_singular_task(), sines_task()};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (size_t method = 0; method < COUNT(curvature_methods); method++) {
      Fixture *fixture = prepare(tasks[task], curvature_methods[method], GAD_SEARCH_DEFAULT);
      fixture->precision = GAD_FLOAT;
      // Wood has a saddle, around which f is level to a float's precision but the slopes are not.
      fixture->options.value_tolerance = fixture->options.value_tolerance_relative = GAD_OFF;
      solve_and_compare(fixture);
    }
  }
  assert_no_misses();
}

TEST(first_order_methods_solve_the_well_conditioned_ones) {
  const Task tasks[] = {squares_task(), sines_task(), beale_task(), boxed_rosenbrock_task()};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (size_t method = 0; method < COUNT(first_order_methods); method++) {
      solve_and_compare(prepare(tasks[task], first_order_methods[method], GAD_SEARCH_DEFAULT));
      solve_and_compare(prepare(tasks[task], first_order_methods[method], GAD_SEARCH_WOLFE));
    }
  }
  assert_no_misses();
}

TEST(lbfgs_solves_the_boxed_problem) {
  for (int precision = GAD_DOUBLE; precision <= GAD_FLOAT; precision++) {
    for (size_t search = 0; search < COUNT(descent_searches); search++) {
      Fixture *fixture =
          prepare(boxed_rosenbrock_task(), GAD_METHOD_LBFGS, descent_searches[search]);
      fixture->precision = (gad_precision)precision;
      solve_and_compare(fixture);
    }
  }
  assert_no_misses();
}

static void solve_on_manifolds(gad_method method, gad_search search, gad_precision precision) {
  const Task tasks[] = {rayleigh_task(), pca_task(SHAPE_STIEFEL), pca_task(SHAPE_GRASSMANN),
                        procrustes_task()};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (int retraction = GAD_RETRACTION_CAYLEY; retraction <= GAD_RETRACTION_GEODESIC;
         retraction++) {
      Fixture *fixture = prepare(tasks[task], method, search);
      fixture->options.retraction = (gad_retraction)retraction;
      fixture->precision = precision;
      solve_and_compare(fixture);
    }
  }
}

TEST(all_but_newton_match_lapack_on_manifolds) {
  for (int precision = GAD_DOUBLE; precision <= GAD_FLOAT; precision++) {
    for (size_t method = 0; curvature_methods[method] != GAD_METHOD_NEWTON; method++) {
      for (size_t search = 0; search < COUNT(descent_searches); search++) {
        solve_on_manifolds(curvature_methods[method], descent_searches[search],
                           (gad_precision)precision);
      }
    }
    for (size_t method = 0; method < COUNT(first_order_methods); method++) {
      solve_on_manifolds(first_order_methods[method], GAD_SEARCH_DEFAULT, (gad_precision)precision);
    }
  }
  assert_no_misses();
}

TEST(backtracking_bears_an_objective_that_differs_in_its_last_bits) {
  const Task tasks[] = {boxed_rosenbrock_task(), rayleigh_task(), procrustes_task()};
  const gad_method methods[] = {GAD_METHOD_LBFGS, GAD_METHOD_GRADIENT};
  for (size_t task = 0; task < COUNT(tasks); task++) {
    for (size_t method = 0; method < COUNT(methods); method++) {
      for (int sign = -1; sign <= 1; sign += 2) {
        Fixture *fixture = prepare(tasks[task], methods[method], GAD_SEARCH_BACKTRACKING);
        fixture->objective_bias = sign * 8 * DBL_EPSILON;
        solve_and_compare(fixture);
      }
    }
  }
  assert_no_misses();
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(curvature_methods_solve_the_classic_problems),
      cmocka_unit_test(curvature_methods_solve_them_in_float),
      cmocka_unit_test(first_order_methods_solve_the_well_conditioned_ones),
      cmocka_unit_test(lbfgs_solves_the_boxed_problem),
      cmocka_unit_test(all_but_newton_match_lapack_on_manifolds),
      cmocka_unit_test(backtracking_bears_an_objective_that_differs_in_its_last_bits),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
