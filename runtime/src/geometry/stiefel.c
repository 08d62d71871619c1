// Matrices with orthonormal columns, and so spheres, under the canonical metric P = I - YY'/2.
#include "geometry/frame.h"

static void to_tangent(Block *block, void *vector) {
  gad_frame_add_mirror(block, vector, -1);
}

static void whiten(Block *block, void *tangent, bool inverse) {
  gad_frame_add_span(block, tangent, sqrt(inverse ? 2 : 0.5) - 1);
}

// small = factor (left' right + right' left)
static void symmetric_product(Block *block, double factor, Matrix left, Matrix right) {
  gad_multiply(block->vectors, block->frame->small, factor, gad_transposed(left), right, 0);
  gad_multiply(block->vectors, block->frame->small, factor, gad_transposed(right), left, 1);
}

static double aim(Block *block, const void *gradient) {
  Matrix point = gad_block_matrix(block, block->point);
  Matrix direction = gad_block_matrix(block, block->direction);
  symmetric_product(block, 0.5, point, direction);
  gad_multiply(block->vectors, direction, -1, point, block->frame->small, 1);
  return gad_frame_aim(block, gradient);
}

// As a Euclidean covector, the Hessian times D is HD + (YD'G + GD'Y)/2 - (I - YY')D sym(Y'G).
static void hessian(Block *block, const void *gradient, const void *tangent, void *product) {
  Vectors *vectors = block->vectors;
  Frame *frame = block->frame;
  Matrix point = gad_block_matrix(block, block->point);
  Matrix euclidean = gad_block_matrix(block, gradient);
  Matrix direction = gad_block_matrix(block, tangent);
  Matrix result = gad_block_matrix(block, product);

  gad_multiply(vectors, frame->small, 1, gad_transposed(direction), euclidean, 0);
  gad_multiply(vectors, result, 0.5, point, frame->small, 1);
  gad_multiply(vectors, frame->small, 1, gad_transposed(direction), point, 0);
  gad_multiply(vectors, result, 0.5, euclidean, frame->small, 1);
  gad_copy(vectors, block->length, frame->tall.data, tangent);
  gad_frame_add_span(block, frame->tall.data, -1);
  symmetric_product(block, 0.5, point, euclidean);
  gad_multiply(vectors, result, -1, frame->tall, frame->small, 1);
  to_tangent(block, product);
}

const Geometry gad_stiefel_geometry = {.admit = gad_frame_admit,
                                       .aim = aim,
                                       .move = gad_frame_move,
                                       .slope = gad_frame_slope,
                                       .to_tangent = to_tangent,
                                       .whiten = whiten,
                                       .hessian = hessian};
