#include "geometry/frame.h"

static const double full_turn = 6.283185307179586;

// The n by n quadrant, or N by n half, of a matrix with 2n columns.
static Matrix part_of(const Vectors *vectors, Matrix matrix, size_t row, size_t rows, size_t half) {
  size_t columns = matrix.columns / 2;
  void *first = gad_at(vectors, matrix.data, row * matrix.stride + half * columns);
  return (Matrix){first, rows, columns, matrix.stride, false};
}

Frame *gad_frame_create(Vectors *vectors, size_t rows, size_t columns, gad_retraction retraction) {
  Frame *frame = gad_new_host(vectors, 1, sizeof *frame);
  if (!frame) {
    return NULL;
  }
  size_t order = 2 * columns;
  frame->retraction = retraction;
  frame->basis = gad_new_matrix(vectors, rows, order);
  frame->gram = gad_new_matrix(vectors, order, order);
  frame->symplectic = gad_new_matrix(vectors, order, order);
  frame->core = gad_new_matrix(vectors, order, order);
  frame->identity = gad_new_matrix(vectors, columns, columns);
  for (size_t index = 0; index < 2; index++) {
    frame->square[index] = gad_new_matrix(vectors, order, order);
    frame->coefficients[index] = gad_new_matrix(vectors, order, columns);
  }
  frame->small = gad_new_matrix(vectors, columns, columns);
  frame->tall = gad_new_matrix(vectors, rows, columns);
  frame->divide_scratch = gad_new_divide_scratch(vectors, order);
  if (!vectors->exhausted) {
    Matrix identity = frame->identity;
    gad_add_diagonal(vectors, identity, 0, identity, 1);
    gad_multiply(vectors, part_of(vectors, frame->symplectic, 0, columns, 1), 1, identity, identity,
                 0);
    gad_multiply(vectors, part_of(vectors, frame->symplectic, columns, columns, 0), -1, identity,
                 identity, 0);
  }
  return frame;
}

void gad_frame_add_span(Block *block, void *vector, double factor) {
  Matrix point = gad_block_matrix(block, block->point);
  Matrix target = gad_block_matrix(block, vector);
  gad_multiply(block->vectors, block->frame->small, 1, gad_transposed(point), target, 0);
  gad_multiply(block->vectors, target, factor, point, block->frame->small, 1);
}

void gad_frame_add_mirror(Block *block, void *vector, double factor) {
  Matrix point = gad_block_matrix(block, block->point);
  Matrix target = gad_block_matrix(block, vector);
  gad_multiply(block->vectors, block->frame->small, 1, gad_transposed(target), point, 0);
  gad_multiply(block->vectors, target, factor, point, block->frame->small, 1);
}

void gad_frame_defect(Block *block, Totals *totals) {
  Vectors *vectors = block->vectors;
  Matrix trial = gad_block_matrix(block, block->trial);
  Matrix small = block->frame->small;
  gad_multiply(vectors, small, 1, gad_transposed(trial), trial, 0);
  Operands operands = {
      .out = {small.data}, .in = {small.data}, .scalar = {1, -1}, .index = small.rows};
  vectors->device->map(vectors->device, vectors->precision, KERNEL_ADD_DIAGONAL, &operands,
                       small.rows * small.columns, totals);
}

// One Newton-Schulz step towards the nearest orthonormal matrix. It squares the defect, so doing
// it at every move keeps rounding errors from adding up.
static void correct_drift(Block *block) {
  Frame *frame = block->frame;
  gad_frame_defect(block, NULL);
  gad_copy(block->vectors, block->length, frame->tall.data, block->trial);
  gad_multiply(block->vectors, gad_block_matrix(block, block->trial), -0.5, frame->tall,
               frame->small, 1);
}

double gad_frame_admit(Block *block) {
  Matrix small = block->frame->small;
  gad_frame_defect(block, NULL);
  return sqrt(gad_dot(block->vectors, small.rows * small.columns, small.data, small.data));
}

double gad_frame_aim(Block *block, const void *gradient) {
  Vectors *vectors = block->vectors;
  Frame *frame = block->frame;
  gad_copy(vectors, block->length, frame->tall.data, block->direction);
  gad_frame_add_span(block, frame->tall.data, -0.5);
  frame->speed = sqrt(gad_dot(vectors, block->length, frame->tall.data, block->direction));
  if (frame->speed > 0) {
    // Scaled as a vector because 1/speed can overflow a float.
    gad_scale(vectors, block->length, frame->tall.data, 1 / frame->speed, frame->tall.data);
    size_t rows = frame->basis.rows;
    gad_multiply(vectors, part_of(vectors, frame->basis, 0, rows, 0), 1, frame->tall,
                 frame->identity, 0);
    gad_multiply(vectors, part_of(vectors, frame->basis, 0, rows, 1), 1,
                 gad_block_matrix(block, block->point), frame->identity, 0);
    gad_multiply(vectors, frame->gram, 1, gad_transposed(frame->basis), frame->basis, 0);
  }
  return gad_dot(vectors, block->length, gradient, block->direction);
}

double gad_frame_longest_step(const Block *block) {
  return block->frame->speed > 0 ? full_turn / block->frame->speed : INFINITY;
}

// K = t J (I - t B'B J / 2)^-1
static void find_cayley_core(Vectors *vectors, Frame *frame) {
  Matrix divisor = frame->square[0];
  gad_multiply(vectors, divisor, -frame->angle / 2, frame->gram, frame->symplectic, 0);
  gad_add_diagonal(vectors, divisor, 1, divisor, 1);
  gad_add_diagonal(vectors, frame->core, frame->angle, frame->symplectic, 0);
  gad_divide(vectors, frame->core, divisor, frame->divide_scratch);
}

// Scaling and squaring. As |B'B| <= 2, fourteen Taylor terms are exact to rounding for an angle up
// to 1/4, and Q squared has the core 2K + K B'B K.
static void find_geodesic_core(Vectors *vectors, Frame *frame) {
  double angle = frame->angle;
  int squarings = 0;
  while (angle > 0.25) {
    angle /= 2;
    squarings++;
  }
  size_t size = frame->core.rows * frame->core.columns;
  Matrix generator = frame->square[0];
  Matrix product = frame->square[1];
  gad_multiply(vectors, generator, angle, frame->gram, frame->symplectic, 0);
  gad_scale(vectors, size, frame->core.data, angle, frame->symplectic.data);
  for (int power = 14; power >= 2; power--) {
    gad_multiply(vectors, product, 1, frame->core, generator, 0);
    gad_combine(vectors, size, frame->core.data, angle, frame->symplectic.data, 1.0 / power,
                product.data);
  }
  for (; squarings > 0; squarings--) {
    gad_multiply(vectors, frame->square[0], 1, frame->core, frame->gram, 0);
    gad_multiply(vectors, product, 1, frame->square[0], frame->core, 0);
    gad_combine(vectors, size, frame->core.data, 2, frame->core.data, 1, product.data);
  }
}

// vector = factor B middle B' vector + keep vector
static void apply(Block *block, Matrix middle, double factor, double keep, void *vector) {
  Frame *frame = block->frame;
  Matrix target = gad_block_matrix(block, vector);
  gad_multiply(block->vectors, frame->coefficients[0], 1, gad_transposed(frame->basis), target, 0);
  gad_multiply(block->vectors, frame->coefficients[1], 1, middle, frame->coefficients[0], 0);
  gad_multiply(block->vectors, target, factor, frame->basis, frame->coefficients[1], keep);
}

void gad_frame_transport(Block *block, void *vector) {
  if (block->frame->angle > 0) {
    apply(block, block->frame->core, 1, 1, vector);
  }
}

double gad_frame_move(Block *block, double alpha, const void *gradient) {
  (void)gradient;
  Frame *frame = block->frame;
  alpha = fmin(alpha, gad_frame_longest_step(block));
  frame->angle = alpha * frame->speed;
  gad_copy(block->vectors, block->length, block->trial, block->point);
  if (frame->angle > 0) {
    if (frame->retraction == GAD_RETRACTION_CAYLEY) {
      find_cayley_core(block->vectors, frame);
    } else {
      find_geodesic_core(block->vectors, frame);
    }
    gad_frame_transport(block, block->trial);
    correct_drift(block);
  }
  return alpha * block->slope;
}

// The velocity of a geodesic is W Y(a). That of a Cayley curve is (I + Q)/2 W (Y + Y(a))/2.
double gad_frame_slope(Block *block, const void *gradient) {
  Frame *frame = block->frame;
  if (!(frame->angle > 0)) {
    return 0;
  }
  bool cayley = frame->retraction == GAD_RETRACTION_CAYLEY;
  double weight = cayley ? 0.5 : 0;
  void *velocity = frame->tall.data;
  gad_combine(block->vectors, block->length, velocity, weight, block->point, 1 - weight,
              block->trial);
  apply(block, frame->symplectic, 1, 0, velocity);
  if (cayley) {
    apply(block, frame->core, 0.5, 1, velocity);
  }
  return frame->speed * gad_dot(block->vectors, block->length, gradient, velocity);
}
