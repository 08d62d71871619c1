// Newton's method, with the Hessian built from one product per parameter. Where that is not
// positive definite its diagonal is raised, so that the step leads away from a saddle, not to it.
#include "method/method.h"
#include "optimizer/evaluate.h"

enum { MAX_SHIFTS = 48 };

// Lets an entry of zero grow too.
static const double least_diagonal = 1e-6;

typedef struct Newton {
  Matrix hessian;
  Matrix factors;
  double shift; // The last that was needed.
  void *scratch;
} Newton;

static void *create(gad_optimizer *optimizer) {
  Newton *newton = gad_new_host(&optimizer->vectors, 1, sizeof *newton);
  if (newton) {
    newton->hessian = gad_new_matrix(&optimizer->vectors, optimizer->length, optimizer->length);
    newton->factors = gad_new_matrix(&optimizer->vectors, optimizer->length, optimizer->length);
    newton->scratch = gad_new_divide_scratch(&optimizer->vectors, optimizer->length);
  }
  return newton;
}

static bool solve_shifted(gad_optimizer *optimizer, Newton *newton, double shift) {
  Vectors *vectors = &optimizer->vectors;
  size_t length = optimizer->length;
  Operands operands = {.out = {newton->factors.data},
                       .in = {newton->hessian.data},
                       .scalar = {shift, least_diagonal},
                       .index = length};
  gad_map(vectors, KERNEL_SHIFT_DIAGONAL, length * length, &operands);
  gad_scale(vectors, length, optimizer->space.direction, -1, optimizer->scaled);
  return gad_divide_definite(vectors, gad_matrix(optimizer->space.direction, 1, length),
                             newton->factors, newton->scratch);
}

// Each diagonal entry grows by a share of itself, so the step is the same in any units. The least
// share that works can leave the matrix all but singular, so twice that is taken.
static bool solve_modified(gad_optimizer *optimizer, Newton *newton) {
  double shift = fmax(newton->shift / 256, 16 * optimizer->vectors.epsilon);
  for (int count = 0; count < MAX_SHIFTS; count++) {
    if (solve_shifted(optimizer, newton, shift)) {
      newton->shift = shift;
      return solve_shifted(optimizer, newton, 2 * shift);
    }
    shift *= 4;
  }
  return false;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  Newton *newton = state;
  Vectors *vectors = &optimizer->vectors;
  size_t length = optimizer->length;
  void *direction = optimizer->space.direction;
  for (size_t row = 0; row < length; row++) {
    gad_map(vectors, KERNEL_UNIT, length, &(Operands){.out = {direction}, .index = row});
    if (!gad_evaluate_hessian(optimizer, direction, direction,
                              gad_at(vectors, newton->hessian.data, row * length))) {
      return DIRECTION_STOPPED;
    }
  }
  if (!solve_shifted(optimizer, newton, 0) && !solve_modified(optimizer, newton)) {
    return DIRECTION_STEEPEST;
  }
  gad_units_direct(&optimizer->units, direction);
  return DIRECTION_OWN;
}

const Method gad_newton_method = {.name = "newton",
                                  .search = GAD_SEARCH_BACKTRACKING,
                                  .refuses_boxes = true,
                                  .refuses_manifolds = true,
                                  .needs_hessian = true,
                                  .works_in_units = true,
                                  .create = create,
                                  .direct = direct};
