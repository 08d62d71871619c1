// Newton's method, with the Hessian built from one product per parameter.
#include "method/method.h"
#include "optimizer/evaluate.h"

typedef struct Newton {
  Matrix hessian;
  void *scratch;
} Newton;

static void *create(gad_optimizer *optimizer) {
  Newton *newton = gad_new_host(&optimizer->vectors, 1, sizeof *newton);
  if (newton) {
    newton->hessian = gad_new_matrix(&optimizer->vectors, optimizer->length, optimizer->length);
    newton->scratch = gad_new_divide_scratch(&optimizer->vectors, optimizer->length);
  }
  return newton;
}

static Direction direct(gad_optimizer *optimizer, void *state) {
  Newton *newton = state;
  Vectors *vectors = &optimizer->vectors;
  size_t length = optimizer->length;
  void *direction = optimizer->space.direction;
  for (size_t row = 0; row < length; row++) {
    gad_map(vectors, KERNEL_UNIT, length, &(Operands){.out = {direction}, .index = row});
    if (!gad_evaluate_hessian(optimizer, direction,
                              gad_at(vectors, newton->hessian.data, row * length))) {
      return DIRECTION_STOPPED;
    }
  }
  gad_scale(vectors, length, direction, -1, optimizer->gradient);
  gad_divide(vectors, gad_matrix(direction, 1, length), newton->hessian, newton->scratch);
  return DIRECTION_OWN;
}

const Method gad_newton_method = {.name = "newton",
                                  .search = GAD_SEARCH_BACKTRACKING,
                                  .refuses_boxes = true,
                                  .refuses_manifolds = true,
                                  .needs_hessian = true,
                                  .must_descend = true,
                                  .create = create,
                                  .direct = direct};
