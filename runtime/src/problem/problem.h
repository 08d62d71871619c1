// The inside of a problem.
#ifndef GAD_PROBLEM_PROBLEM_H
#define GAD_PROBLEM_PROBLEM_H

#include <gad/problem.h>

typedef enum Constraint {
  CONSTRAINT_NONE,
  CONSTRAINT_BOX,
  CONSTRAINT_STIEFEL, // A sphere has one column.
  CONSTRAINT_GRASSMANN,
} Constraint;

typedef struct Array {
  char *group;
  void *data;
  size_t length;
  Constraint constraint;
  size_t columns; // On a manifold.
  double *bounds; // In a box: every lower bound, then every upper, exact in the precision.
} Array;

struct gad_problem {
  gad_precision precision;
  gad_callbacks callbacks;
  void *context;
  gad_residuals_fn *residuals; // For least squares, where `callbacks` has only `destroy`.
  size_t residual_count;
  gad_loss loss;
  double loss_scale;
  Array *arrays;
  size_t array_count;
  size_t length; // Of all arrays together.
  gad_error error;
};

bool gad_problem_is_curved(const gad_problem *problem);
// Whether f can be had without its gradient.
bool gad_problem_has_objective(const gad_problem *problem);

// Whether the problem is complete and has had no error.
gad_code gad_problem_verify(const gad_problem *problem, gad_error *error);

#endif
