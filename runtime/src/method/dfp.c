// Davidon-Fletcher-Powell.
#include "method/dense.h"

static void learn(gad_optimizer *optimizer, void *state, const Secant *secant) {
  Dense *dense = state;
  double curvature = secant->curvature;
  double weight = gad_dense_apply_to_change(optimizer, dense, secant);
  if (weight > 0) {
    gad_dense_add_outer(optimizer, dense, -1 / weight, dense->product, dense->product);
  }
  gad_dense_add_outer(optimizer, dense, 1 / curvature, optimizer->step, optimizer->step);
}

const Method gad_dfp_method = DENSE_METHOD("dfp", learn);
