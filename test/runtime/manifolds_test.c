// Retractions, transport and Riemannian derivatives, against dense N by N algebra.
#include "support/fixture.h"

#include <lapacke.h>

enum { N = MAX_ORDER, K = 3, LENGTH = N * K };

// result = left right, where `left` is N by N and `right` has N rows.
static void multiply(const double *left, const double *right, int columns, double *result) {
  double product[N * N] = {0};
  for (int index = 0; index < N * columns; index++) {
    for (int inner = 0; inner < N; inner++) {
      product[index] +=
          left[index / columns * N + inner] * right[inner * columns + index % columns];
    }
  }
  memcpy(result, product, (size_t)columns * N * sizeof *result);
}

// result = left right', both N by K.
static void outer(const double *left, const double *right, double *result) {
  for (int index = 0; index < N * N; index++) {
    result[index] = 0;
    for (int inner = 0; inner < K; inner++) {
      result[index] += left[index / N * K + inner] * right[index % N * K + inner];
    }
  }
}

static void tangent_gradient(const Task *task, const double *y, double *g) {
  double square[N * N], removed[LENGTH];
  memset(g, 0, sizeof removed);
  task->function(task, y, g, NULL, NULL);
  outer(y, task->shape == SHAPE_STIEFEL ? g : y, square);
  multiply(square, task->shape == SHAPE_STIEFEL ? y : g, K, removed);
  for (int index = 0; index < LENGTH; index++) {
    g[index] -= removed[index];
  }
}

// weighted = (I - YY'/2) tangent. Returns the tangent's norm.
static double apply_metric(const double *y, const double *tangent, double *weighted) {
  double square[N * N], squares = 0;
  outer(y, y, square);
  multiply(square, tangent, K, weighted);
  for (int index = 0; index < LENGTH; index++) {
    weighted[index] = tangent[index] - weighted[index] / 2;
    squares += weighted[index] * tangent[index];
  }
  return sqrt(squares);
}

static void find_rotation(const double *y, const double *direction, double alpha,
                          gad_retraction retraction, double *rotation) {
  double weighted[LENGTH], square[N * N], w[N * N];
  alpha = fmin(alpha, 2 * acos(-1) / apply_metric(y, direction, weighted));
  outer(weighted, y, square);
  for (int index = 0; index < N * N; index++) {
    w[index] = alpha * (square[index] - square[index % N * N + index / N]);
  }
  bool cayley = retraction == GAD_RETRACTION_CAYLEY;
  for (int index = 0; index < N * N; index++) {
    rotation[index] = (index % (N + 1) == 0) + (cayley ? w[index] / 2 : 0);
    square[index] = (index % (N + 1) == 0) - (cayley ? w[index] / 2 : 0);
  }
  if (cayley) {
    lapack_int pivots[N];
    assert_int_equal(LAPACKE_dgesv(LAPACK_ROW_MAJOR, N, N, square, N, pivots, rotation, N), 0);
  }
  for (int power = 1; !cayley && power < 60; power++) {
    multiply(w, square, N, square);
    for (int index = 0; index < N * N; index++) {
      square[index] /= power;
      rotation[index] += square[index];
    }
  }
}

// PCA with a different weight on each column, so that rotating within the span matters.
static double brockett(const Task *task, const double *y, double *gradient, const double *direction,
                       double *product) {
  double image[LENGTH], value = 0;
  multiply(task->a, y, K, image);
  for (int index = 0; index < LENGTH; index++) {
    value -= (index % K + 1) * y[index] * image[index];
    if (gradient) {
      gradient[index] -= 2 * (index % K + 1) * image[index];
    }
  }
  if (product) {
    multiply(task->a, direction, K, image);
    for (int index = 0; index < LENGTH; index++) {
      product[index] -= 2 * (index % K + 1) * image[index];
    }
  }
  return value;
}

static Task curved_task(Shape shape) {
  Task task = pca_task(shape);
  task.function = shape == SHAPE_STIEFEL ? brockett : task.function;
  return task;
}

static void compare_momentum_steps(Shape shape, gad_retraction retraction, double alpha) {
  Fixture *fixture = fixture_create(curved_task(shape), GAD_METHOD_MOMENTUM, GAD_SEARCH_STATIC);
  fixture->options.retraction = retraction;
  fixture->options.step = alpha;
  disable_convergence(&fixture->options);
  double y[LENGTH], direction[LENGTH] = {0}, g[LENGTH], weighted[LENGTH], rotation[N * N];
  memcpy(y, fixture->task.start, sizeof y);
  tangent_gradient(&fixture->task, y, g);
  for (int step = 0; step < 3; step++) {
    for (int index = 0; index < LENGTH; index++) {
      direction[index] = 0.9 * direction[index] - g[index];
    }
    find_rotation(y, direction, alpha, retraction, rotation);
    multiply(rotation, y, K, y);
    multiply(rotation, direction, K, direction);
    tangent_gradient(&fixture->task, y, g);
    fixture_step(fixture);
    const double *held = gad_get_gradient(fixture->optimizer, 0);
    for (int index = 0; index < LENGTH; index++) {
      assert_near(fixture->x[index], y[index], 1e-11);
      assert_near(held[index], g[index], 1e-10);
    }
    assert_near(fixture->status->gradient_norm, apply_metric(y, g, weighted), 1e-10);
  }
  fixture_destroy(fixture);
}

TEST(steps_and_moments_match_dense_rotations_at_any_length) {
  const double alphas[] = {1e-3, 0.3, 100};
  for (int shape = SHAPE_STIEFEL; shape <= SHAPE_GRASSMANN; shape++) {
    for (size_t alpha = 0; alpha < COUNT(alphas); alpha++) {
      compare_momentum_steps((Shape)shape, GAD_RETRACTION_CAYLEY, alphas[alpha]);
      compare_momentum_steps((Shape)shape, GAD_RETRACTION_GEODESIC, alphas[alpha]);
    }
  }
}

TEST(a_tight_wolfe_search_ends_where_the_curve_is_level) {
  for (int retraction = GAD_RETRACTION_CAYLEY; retraction <= GAD_RETRACTION_GEODESIC;
       retraction++) {
    Fixture *fixture =
        fixture_create(curved_task(SHAPE_STIEFEL), GAD_METHOD_GRADIENT, GAD_SEARCH_WOLFE);
    const Task *task = &fixture->task;
    fixture->options.retraction = (gad_retraction)retraction;
    fixture->options.armijo = 1e-8;
    fixture->options.curvature = 1e-7;
    fixture_step(fixture);
    double g[LENGTH], y[LENGTH], rotation[N * N], slope = 0;
    tangent_gradient(task, task->start, g);
    for (int side = -1; side <= 1; side += 2) {
      find_rotation(task->start, g, -fixture->status->step_length + side * 1e-6,
                    (gad_retraction)retraction, rotation);
      multiply(rotation, task->start, K, y);
      slope += side * task->function(task, y, NULL, NULL, NULL) / 2e-6;
    }
    assert_near(slope, 0, 1e-5);
    fixture_destroy(fixture);
  }
}

// With a wrong Hessian, or wrong transport, convergence would be no better than linear.
TEST(curvature_methods_converge_superlinearly) {
  const struct {
    gad_method method;
    long iterations;
  } cases[] = {{GAD_METHOD_NEWTON_CG, 5}, {GAD_METHOD_BFGS, 25}};
  for (int shape = SHAPE_STIEFEL; shape <= SHAPE_GRASSMANN; shape++) {
    for (size_t index = 0; index < COUNT(cases); index++) {
      Fixture *fixture =
          fixture_create(curved_task((Shape)shape), cases[index].method, GAD_SEARCH_DEFAULT);
      fixture->options.value_tolerance = fixture->options.value_tolerance_relative = GAD_OFF;
      fixture->options.gradient_tolerance = 1e-10;
      while (fixture_step(fixture) == GAD_RUNNING && fixture->status->gradient_norm > 1e-3) {
      }
      long near = fixture->status->iterations;
      assert_int_equal(fixture_solve(fixture), GAD_GRADIENT_CONVERGED);
      assert_in_range(fixture->status->iterations - near, 1, cases[index].iterations);
      fixture_destroy(fixture);
    }
  }
}

TEST(the_scalar_moment_can_use_either_gradient) {
  for (int euclidean = 0; euclidean <= 1; euclidean++) {
    Fixture *fixture =
        fixture_create(curved_task(SHAPE_STIEFEL), GAD_METHOD_SCALAR_ADAM, GAD_SEARCH_DEFAULT);
    fixture->options.scalar_moment_euclidean = euclidean;
    double full[LENGTH] = {0}, g[LENGTH], weighted[LENGTH], full_norm = 0;
    brockett(&fixture->task, fixture->task.start, full, NULL, NULL);
    for (int index = 0; index < LENGTH; index++) {
      full_norm = hypot(full_norm, full[index]);
    }
    tangent_gradient(&fixture->task, fixture->task.start, g);
    double norm = apply_metric(fixture->task.start, g, weighted);
    fixture_step(fixture);
    assert_near(fixture->status->x_change, 1e-3 * (euclidean ? norm / full_norm : 1), 1e-12);
    fixture_destroy(fixture);
  }
}

TEST(columns_stay_orthonormal_for_ten_thousand_steps) {
  for (int shape = SHAPE_STIEFEL; shape <= SHAPE_GRASSMANN; shape++) {
    for (int retraction = GAD_RETRACTION_CAYLEY; retraction <= GAD_RETRACTION_GEODESIC;
         retraction++) {
      Fixture *fixture =
          fixture_create(curved_task((Shape)shape), GAD_METHOD_MOMENTUM, GAD_SEARCH_STATIC);
      fixture->options.retraction = (gad_retraction)retraction;
      fixture->options.step = 0.7; // Too long to settle, so every step is a large rotation.
      fixture->options.max_iterations = 10000;
      disable_convergence(&fixture->options);
      assert_int_equal(fixture_solve(fixture), GAD_ITERATION_LIMIT);
      assert_true(fixture->status->x_change > 0.1);
      assert_near(orthonormality_error(fixture->x, N, K), 0, 1e-12);
      fixture_destroy(fixture);
    }
  }
}

int main(void) {
  const struct CMUnitTest tests[] = {
      cmocka_unit_test(steps_and_moments_match_dense_rotations_at_any_length),
      cmocka_unit_test(a_tight_wolfe_search_ends_where_the_curve_is_level),
      cmocka_unit_test(curvature_methods_converge_superlinearly),
      cmocka_unit_test(the_scalar_moment_can_use_either_gradient),
      cmocka_unit_test(columns_stay_orthonormal_for_ten_thousand_steps),
  };
  return cmocka_run_group_tests(tests, NULL, NULL);
}
