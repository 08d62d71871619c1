// Truncated Newton: conjugate gradients on Hessian products, in whitened coordinates.
#include "method/method.h"
#include "optimizer/evaluate.h"

// In exact arithmetic one sweep of `length` products would do.
enum { MAX_SWEEPS = 10 };

typedef struct NewtonCg {
  void *residual;
  void *conjugate;
  void *tangent; // `conjugate`, not whitened.
  void *product;
} NewtonCg;

static void *create(gad_optimizer *optimizer) {
  Vectors *vectors = &optimizer->vectors;
  NewtonCg *solver = gad_new_host(vectors, 1, sizeof *solver);
  if (solver) {
    solver->residual = gad_new_vector(vectors, optimizer->length);
    solver->conjugate = gad_new_vector(vectors, optimizer->length);
    solver->product = gad_new_vector(vectors, optimizer->length);
    solver->tangent =
        optimizer->space.curved ? gad_new_vector(vectors, optimizer->length) : solver->conjugate;
  }
  return solver;
}

static bool multiply(gad_optimizer *optimizer, NewtonCg *solver) {
  gad_copy(&optimizer->vectors, optimizer->length, solver->tangent, solver->conjugate);
  gad_space_unwhiten(&optimizer->space, solver->tangent);
  if (!gad_evaluate_hessian(optimizer, solver->tangent, solver->product)) {
    return false;
  }
  gad_space_whiten(&optimizer->space, solver->product);
  return true;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  NewtonCg *solver = state;
  Vectors *vectors = &optimizer->vectors;
  size_t length = optimizer->length;
  void *direction = optimizer->space.direction;
  double norm = optimizer->status.gradient_norm;
  double target = fmin(0.5, sqrt(norm)) * norm;
  double squares = norm * norm;
  gad_zero(vectors, length, direction);
  gad_copy(vectors, length, solver->residual, optimizer->whitened);
  gad_scale(vectors, length, solver->conjugate, -1, optimizer->whitened);

  size_t count = 0;
  for (; count < MAX_SWEEPS * length && sqrt(squares) > target; count++) {
    if (!multiply(optimizer, solver)) {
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
  gad_space_unwhiten(&optimizer->space, direction);
  return count > 0 ? DIRECTION_OWN : DIRECTION_STEEPEST;
}

const Method gad_newton_cg_method = {.name = "newton-cg",
                                     .search = GAD_SEARCH_BACKTRACKING,
                                     .refuses_boxes = true,
                                     .needs_hessian = true,
                                     .must_descend = true,
                                     .create = create,
                                     .direct = direct};
