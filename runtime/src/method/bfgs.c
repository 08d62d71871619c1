// BFGS.
#include "method/dense.h"

// Multiplied out, the update is s u' + u s', where u = ((1 + y'Hy/s'y) s/2 - Hy) / s'y.
static void learn(gad_optimizer *optimizer, void *state, const Secant *secant) {
  Dense *dense = state;
  double curvature = secant->curvature;
  double weight = gad_dense_apply_to_change(optimizer, dense, secant);
  gad_combine(&optimizer->vectors, optimizer->length, dense->product,
              (1 + weight / curvature) / (2 * curvature), optimizer->step, -1 / curvature,
              dense->product);
  gad_dense_add_outer(optimizer, dense, 1, optimizer->step, dense->product);
  gad_dense_add_outer(optimizer, dense, 1, dense->product, optimizer->step);
}

const Method gad_bfgs_method = DENSE_METHOD("bfgs", learn);
