// Unconstrained arrays.
#include "geometry/geometry.h"

static double admit(Block *block) {
  (void)block;
  return 0;
}

static double slope(Block *block, const void *gradient) {
  return gad_dot(block->vectors, block->length, gradient, block->direction);
}

static double move(Block *block, double alpha, const void *gradient) {
  (void)gradient;
  gad_combine(block->vectors, block->length, block->trial, 1, block->point, alpha,
              block->direction);
  return alpha * block->slope;
}

const Geometry gad_euclidean_geometry = {
    .admit = admit, .aim = slope, .move = move, .slope = slope};
