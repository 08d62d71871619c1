// Subspaces, each held as an orthonormal basis. Tangents are orthogonal to the basis, so the metric
// is the plain dot product.
#include "geometry/frame.h"

static void to_tangent(Block *block, void *vector) {
  gad_frame_add_span(block, vector, -1);
}

static double aim(Block *block, const void *gradient) {
  to_tangent(block, block->direction);
  return gad_frame_aim(block, gradient);
}

// (I - YY')(HD - D Y'G)
static void hessian(Block *block, const void *gradient, const void *tangent, void *product) {
  Matrix small = block->frame->small;
  gad_multiply(block->vectors, small, 1, gad_transposed(gad_block_matrix(block, block->point)),
               gad_block_matrix(block, gradient), 0);
  gad_multiply(block->vectors, gad_block_matrix(block, product), -1,
               gad_block_matrix(block, tangent), small, 1);
  to_tangent(block, product);
}

const Geometry gad_grassmann_geometry = {.admit = gad_frame_admit,
                                         .aim = aim,
                                         .move = gad_frame_move,
                                         .slope = gad_frame_slope,
                                         .to_tangent = to_tangent,
                                         .hessian = hessian};
