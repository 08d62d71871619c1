// Truncated Newton: conjugate gradients on Hessian products, in units.
#include "method/method.h"
#include "optimizer/evaluate.h"

// In exact arithmetic one sweep of `length` products would do.
enum { MAX_SWEEPS = 10 };

typedef struct NewtonCg {
  void *residual;
  void *conjugate;
  void *tangent; // `conjugate`, as the callback gets it.
  void *product;
  double largest_norm; // Of the gradient, since the units were chosen.
} NewtonCg;

static void *create(gad_optimizer *optimizer) {
  Vectors *vectors = &optimizer->vectors;
  NewtonCg *solver = gad_new_host(vectors, 1, sizeof *solver);
  if (solver) {
    solver->residual = gad_new_vector(vectors, optimizer->length);
    solver->conjugate = gad_new_vector(vectors, optimizer->length);
    solver->product = gad_new_vector(vectors, optimizer->length);
    solver->tangent = gad_new_vector(vectors, optimizer->length);
  }
  return solver;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  NewtonCg *solver = state;
  Vectors *vectors = &optimizer->vectors;
  size_t length = optimizer->length;
  void *direction = optimizer->space.direction;
  double squares = gad_dot(vectors, length, optimizer->scaled, optimizer->scaled);
  double norm = sqrt(squares);
  solver->largest_norm = fmax(solver->largest_norm, norm);
  double target = fmin(0.1, sqrt(norm / solver->largest_norm)) * norm;
  gad_zero(vectors, length, direction);
  gad_copy(vectors, length, solver->residual, optimizer->scaled);
  gad_scale(vectors, length, solver->conjugate, -1, optimizer->scaled);

  size_t count = 0;
  for (; count < MAX_SWEEPS * length && sqrt(squares) > target; count++) {
    if (!gad_evaluate_hessian(optimizer, solver->conjugate, solver->tangent, solver->product)) {
      return DIRECTION_STOPPED;
    }
    double curvature = gad_dot(vectors, length, solver->conjugate, solver->product);
    double distance = squares / curvature;
    if (!(distance > 0 && isfinite(distance))) {
      break;
    }
    gad_combine(vectors, length, direction, 1, direction, distance, solver->conjugate);
    double remaining = gad_combine_dot(vectors, length, solver->residual, 1, solver->residual,
                                       distance, solver->product, solver->residual);
    gad_combine(vectors, length, solver->conjugate, remaining / squares, solver->conjugate, -1,
                solver->residual);
    squares = remaining;
  }
  gad_units_direct(&optimizer->units, direction);
  return count > 0 ? DIRECTION_OWN : DIRECTION_STEEPEST;
}

static void forget(gad_optimizer *optimizer, void *state) {
  (void)optimizer;
  ((NewtonCg *)state)->largest_norm = 0;
}

const Method gad_newton_cg_method = {.name = "newton-cg",
                                     .search = GAD_SEARCH_BACKTRACKING,
                                     .refuses_boxes = true,
                                     .needs_hessian = true,
                                     .works_in_units = true,
                                     .create = create,
                                     .direct = direct,
                                     .forget = forget};
