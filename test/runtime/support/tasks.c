#include "support/tasks.h"

#include "objectives_grad.h"
#include "problems/objectives.h"
#include "support/check.h"

// After cmocka, whose names <complex.h> would disturb.
#include <lapacke.h>

// A direction has an adjoint's type, without const, but is only read.
#define DEFINE_FUNCTION(name, ...)                                                                 \
  static double name##_function(const Task *task, const double *x, double *gradient,               \
                                const double *direction, double *product) {                        \
    if (product) {                                                                                 \
      return name##_hvp(__VA_ARGS__, x, (double *)direction, gradient, product);                   \
    }                                                                                              \
    return gradient ? name##_grad(__VA_ARGS__, x, gradient) : name(__VA_ARGS__, x);                \
  }

DEFINE_FUNCTION(rosenbrock, task->length)
DEFINE_FUNCTION(beale, task->length)
DEFINE_FUNCTION(wood, task->length)
DEFINE_FUNCTION(helical_valley, task->length)
DEFINE_FUNCTION(powell_singular, task->length)
DEFINE_FUNCTION(brown_badly_scaled, task->length)
DEFINE_FUNCTION(sum_of_squares, task->length)
DEFINE_FUNCTION(sum_of_sines, task->length)
DEFINE_FUNCTION(rayleigh, task->length, task->a)
DEFINE_FUNCTION(pca, task->length / task->columns, task->columns, task->a)
DEFINE_FUNCTION(procrustes, task->columns, task->a, task->b)

double next_random(unsigned *state) {
  *state = *state * 1664525U + 1013904223U;
  return (double)(*state >> 8) / (1 << 23) - 1;
}

Task rosenbrock_task(int length) {
  Task task = {.name = "Rosenbrock",
               .function = rosenbrock_function,
               .length = length,
               .has_solution = true};
  for (int index = 0; index < length; index++) {
    task.start[index] = index % 2 ? 1 : -1.2;
    task.solution[index] = 1;
    task.lower[index] = -INFINITY;
    task.upper[index] = INFINITY;
  }
  return task;
}

Task boxed_rosenbrock_task(void) {
  Task task = rosenbrock_task(2);
  task.name = "boxed Rosenbrock";
  task.shape = SHAPE_BOX;
  task.upper[0] = task.solution[0] = 0.5;
  task.minimum = task.solution[1] = 0.25;
  return task;
}

Task beale_task(void) {
  return (Task){.name = "Beale",
                .function = beale_function,
                .length = 2,
                .start = {1, 1},
                .has_solution = true,
                .solution = {3, 0.5}};
}

Task wood_task(void) {
  return (Task){.name = "Wood",
                .function = wood_function,
                .length = 4,
                .start = {-3, -1, -3, -1},
                .has_solution = true,
                .solution = {1, 1, 1, 1}};
}

Task helical_valley_task(void) {
  return (Task){.name = "helical valley",
                .function = helical_valley_function,
                .length = 3,
                .start = {-1, 0, 0},
                .has_solution = true,
                .solution = {1, 0, 0}};
}

Task powell_singular_task(void) {
  return (Task){.name = "Powell singular",
                .function = powell_singular_function,
                .length = 4,
                .start = {3, -1, 0, 1}};
}

Task brown_badly_scaled_task(void) {
  return (Task){.name = "Brown badly scaled",
                .function = brown_badly_scaled_function,
                .length = 2,
                .start = {1, 1},
                .has_solution = true,
                .solution = {1e6, 2e-6}};
}

Task squares_task(void) {
  return (Task){.name = "squares",
                .function = sum_of_squares_function,
                .length = 2,
                .start = {1, -2},
                .has_solution = true};
}

Task sines_task(void) {
  return (Task){
      .name = "sines", .function = sum_of_sines_function, .length = 3, .start = {1, 1, 1}};
}

static void choose_start(Task *task, unsigned *seed) {
  for (int index = 0; index < task->length; index++) {
    task->start[index] = next_random(seed);
  }
  assert_int_equal(gad_orthonormalize(GAD_DOUBLE, task->start,
                                      (size_t)(task->length / task->columns), (size_t)task->columns,
                                      NULL),
                   GAD_OK);
}

// A symmetric matrix with well separated eigenvalues, which are returned in ascending order.
static void choose_symmetric(Task *task, double *eigenvalues) {
  unsigned seed = 7;
  for (int row = 0; row < MAX_ORDER; row++) {
    for (int column = 0; column <= row; column++) {
      task->a[row * MAX_ORDER + column] = task->a[column * MAX_ORDER + row] =
          0.3 * next_random(&seed) + (row == column ? 0.5 * row + 1 : 0);
    }
  }
  double copy[MAX_LENGTH];
  memcpy(copy, task->a, sizeof copy);
  assert_int_equal(
      LAPACKE_dsyev(LAPACK_ROW_MAJOR, 'N', 'U', MAX_ORDER, copy, MAX_ORDER, eigenvalues), 0);
  choose_start(task, &seed);
}

Task rayleigh_task(void) {
  Task task = {.name = "Rayleigh",
               .function = rayleigh_function,
               .length = MAX_ORDER,
               .shape = SHAPE_SPHERE,
               .columns = 1};
  double eigenvalues[MAX_ORDER];
  choose_symmetric(&task, eigenvalues);
  task.minimum = eigenvalues[0];
  return task;
}

Task pca_task(Shape shape) {
  Task task = {.name = shape == SHAPE_STIEFEL ? "PCA on Stiefel" : "PCA on Grassmann",
               .function = pca_function,
               .length = 3 * MAX_ORDER,
               .shape = shape,
               .columns = 3};
  double eigenvalues[MAX_ORDER];
  choose_symmetric(&task, eigenvalues);
  for (int index = 1; index <= task.columns; index++) {
    task.minimum -= eigenvalues[MAX_ORDER - index];
  }
  return task;
}

enum { ORDER = 4, ENTRIES = ORDER * ORDER };

static double determinant(const double *matrix) {
  double factors[ENTRIES];
  lapack_int pivots[ORDER];
  memcpy(factors, matrix, sizeof factors);
  assert_int_equal(LAPACKE_dgetrf(LAPACK_ROW_MAJOR, ORDER, ORDER, factors, ORDER, pivots), 0);
  double product = 1;
  for (int index = 0; index < ORDER; index++) {
    product *= factors[index * ORDER + index] * (pivots[index] == index + 1 ? 1 : -1);
  }
  return product;
}

// The solution is UV', from the singular value decomposition of A'B.
Task procrustes_task(void) {
  Task task = {.name = "Procrustes",
               .function = procrustes_function,
               .length = ENTRIES,
               .shape = SHAPE_STIEFEL,
               .columns = ORDER,
               .has_solution = true};
  unsigned seed = 11;
  for (int index = 0; index < ENTRIES; index++) {
    task.a[index] = 0.5 * next_random(&seed) + (index % (ORDER + 1) == 0);
    task.b[index] = next_random(&seed);
  }
  double cross[ENTRIES] = {0};
  for (int index = 0; index < ENTRIES; index++) {
    for (int inner = 0; inner < ORDER; inner++) {
      cross[index] += task.a[inner * ORDER + index / ORDER] * task.b[inner * ORDER + index % ORDER];
    }
  }
  double left[ENTRIES];
  double right[ENTRIES];
  double values[ORDER];
  double unconverged[ORDER];
  assert_int_equal(LAPACKE_dgesvd(LAPACK_ROW_MAJOR, 'A', 'A', ORDER, ORDER, cross, ORDER, values,
                                  left, ORDER, right, ORDER, unconverged),
                   0);
  for (int index = 0; index < ENTRIES; index++) {
    for (int inner = 0; inner < ORDER; inner++) {
      task.solution[index] +=
          left[index / ORDER * ORDER + inner] * right[inner * ORDER + index % ORDER];
    }
  }
  task.minimum = procrustes(ORDER, task.a, task.b, task.solution);

  // Rotations cannot change the determinant's sign, so the start must have the solution's.
  choose_start(&task, &seed);
  double sign = copysign(1, determinant(task.start) * determinant(task.solution));
  for (int index = 0; index < ORDER; index++) {
    task.start[index] *= sign;
  }
  return task;
}

double orthonormality_error(const double *x, int rows, int columns) {
  double worst = 0;
  for (int first = 0; first < columns; first++) {
    for (int second = 0; second < columns; second++) {
      double product = -(first == second);
      for (int row = 0; row < rows; row++) {
        product += x[row * columns + first] * x[row * columns + second];
      }
      worst = fabs(product) <= worst ? worst : fabs(product);
    }
  }
  return worst;
}
