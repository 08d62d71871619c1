// Objectives together with their starts, constraints and reference solutions.
#ifndef TEST_RUNTIME_TASKS_H
#define TEST_RUNTIME_TASKS_H

#include <stdbool.h>
#include <stddef.h>

enum { MAX_LENGTH = 100, MAX_ORDER = 10 };

typedef enum Shape { SHAPE_FREE, SHAPE_BOX, SHAPE_SPHERE, SHAPE_STIEFEL, SHAPE_GRASSMANN } Shape;

typedef struct Task Task;

// Adds to `gradient` and `product`. Later arguments are null when they are not wanted.
typedef double TaskFunction(const Task *task, const double *x, double *gradient,
                            const double *direction, double *product);

struct Task {
  const char *name;
  TaskFunction *function;
  int length;
  Shape shape;
  int columns;
  bool has_solution; // It is unique, and well enough conditioned to compare with.
  double start[MAX_LENGTH];
  double lower[MAX_LENGTH];
  double upper[MAX_LENGTH];
  double a[MAX_LENGTH];
  double b[MAX_LENGTH];
  double minimum;

  double solution[MAX_LENGTH];
};

// From -1 to 1, and the same on every machine.
double next_random(unsigned *state);

Task rosenbrock_task(int length);
Task boxed_rosenbrock_task(void);
Task beale_task(void);
Task wood_task(void);
Task helical_valley_task(void);
Task powell_singular_task(void);
Task brown_badly_scaled_task(void);
Task squares_task(void);
Task sines_task(void);
Task rayleigh_task(void);
Task pca_task(Shape shape);
Task procrustes_task(void);

// The largest entry of |X'X - I|.
double orthonormality_error(const double *x, int rows, int columns);

#endif
