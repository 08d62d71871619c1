// The elementwise operations that optimizers are built from, written once for every device.
//
// lane.h says how one is written. These files are also compiled as CUDA C++.
#ifndef GAD_VECTOR_KERNELS_H
#define GAD_VECTOR_KERNELS_H

#include "vector/box_kernels.h"
#include "vector/unit_kernels.h"

// The enumerator, the function, and how many of `sum` it uses.
#define FOR_EACH_KERNEL(X)                                                                         \
  X(KERNEL_SCALE, kernel_scale, 0)                                                                 \
  X(KERNEL_COMBINE, kernel_combine, 0)                                                             \
  X(KERNEL_COMBINE_DOT, kernel_combine_dot, 1)                                                     \
  X(KERNEL_DOT, kernel_dot, 1)                                                                     \
  X(KERNEL_SECANT, kernel_secant, 3)                                                               \
  X(KERNEL_MULTIPLY, kernel_multiply, 0)                                                           \
  X(KERNEL_FINGERPRINT, kernel_fingerprint, 0)                                                     \
  X(KERNEL_COMMIT, kernel_commit, 2)                                                               \
  X(KERNEL_UPDATE_SQUARES, kernel_update_squares, 3)                                               \
  X(KERNEL_ADD_DIAGONAL, kernel_add_diagonal, 1)                                                   \
  X(KERNEL_TRANSPOSE, kernel_transpose, 0)                                                         \
  X(KERNEL_UNIT, kernel_unit, 0)                                                                   \
  X(KERNEL_ADAM, kernel_adam, 0)                                                                   \
  X(KERNEL_CLAMP, kernel_clamp, 0)                                                                 \
  X(KERNEL_BOX_AIM, kernel_box_aim, 1)                                                             \
  X(KERNEL_BOX_MOVE, kernel_box_move, 1)                                                           \
  X(KERNEL_BOX_SLOPE, kernel_box_slope, 1)                                                         \
  X(KERNEL_BOX_GRADIENT, kernel_box_gradient, 1)                                                   \
  X(KERNEL_BOX_PATH, kernel_box_path, 4)                                                           \
  X(KERNEL_BOX_SHORTEN, kernel_box_shorten, 3)                                                     \
  X(KERNEL_FILL, kernel_fill, 0)                                                                   \
  X(KERNEL_SHIFT_DIAGONAL, kernel_shift_diagonal, 0)                                               \
  X(KERNEL_BOX_FINITE, kernel_box_finite, 1)                                                       \
  X(KERNEL_BOX_NUDGE, kernel_box_nudge, 1)                                                         \
  X(KERNEL_BOX_CROSSINGS, kernel_box_crossings, 2)                                                 \
  X(KERNEL_BOX_ROOM, kernel_box_room, 0)                                                           \
  X(KERNEL_BOX_HOLD, kernel_box_hold, 0)                                                           \
  X(KERNEL_BOX_FREE, kernel_box_free, 2)                                                           \
  X(KERNEL_PAIR_IN_UNITS, kernel_pair_in_units, 2)                                                 \
  X(KERNEL_LEVERAGE, kernel_leverage, 2)                                                           \
  X(KERNEL_GUESS_UNIT, kernel_guess_unit, 0)                                                       \
  X(KERNEL_OBSERVE_PAIR, kernel_observe_pair, 0)                                                   \
  X(KERNEL_ESTIMATE_UNIT, kernel_estimate_unit, 0)                                                 \
  X(KERNEL_SUM_KNOWN, kernel_sum_known, 2)                                                         \
  X(KERNEL_REVISE_UNIT, kernel_revise_unit, 1)                                                     \
  X(KERNEL_TRAVEL, kernel_travel, 3)                                                               \
  X(KERNEL_PROBE_LENGTH, kernel_probe_length, 3)                                                   \
  X(KERNEL_RANDOM, kernel_random, 0)                                                               \
  X(KERNEL_RANDOM_PROBE, kernel_random_probe, 0)                                                   \
  X(KERNEL_FLAT, kernel_flat, 1)

#define KERNEL_ENUMERATOR(name, function, sums) name,
typedef enum Kernel { FOR_EACH_KERNEL(KERNEL_ENUMERATOR) } Kernel;

// out0 = scalar0
KERNEL_FUNCTION Totals kernel_fill(Lane lane) {
  return term(output(lane, 0, scalar(lane, 0)));
}

// out0 = scalar0 in0
KERNEL_FUNCTION Totals kernel_scale(Lane lane) {
  return term(output(lane, 0, scalar(lane, 0) * input(lane, 0)));
}

// out0 = scalar0 in0 + scalar1 in1
KERNEL_FUNCTION Totals kernel_combine(Lane lane) {
  return term(output(lane, 0, scalar(lane, 0) * input(lane, 0) + scalar(lane, 1) * input(lane, 1)));
}

// The same, and then sums out0 in2.
KERNEL_FUNCTION Totals kernel_combine_dot(Lane lane) {
  double combined = kernel_combine(lane).sum[0];
  return term(combined * input(lane, 2));
}

KERNEL_FUNCTION Totals kernel_dot(Lane lane) {
  return term(input(lane, 0) * input(lane, 1));
}

// For a step in0, a change of gradient in1 and a gradient in2, sums s'y, the magnitudes of its
// terms, and s'g.
KERNEL_FUNCTION Totals kernel_secant(Lane lane) {
  double product = input(lane, 0) * input(lane, 1);
  return terms(product, fabs(product), input(lane, 0) * input(lane, 2), 0);
}

KERNEL_FUNCTION Totals kernel_multiply(Lane lane) {
  return term(output(lane, 0, input(lane, 0) * input(lane, 1)));
}

// A hash of in0, whose first entry is number `index` of the point.
KERNEL_FUNCTION Totals kernel_fingerprint(Lane lane) {
  double value = input(lane, 0) + 0.0; // Minus zero is the same point as zero.
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  Totals result = {{0, 0, 0, 0}, scramble(bits, lane.operands->index + lane.index)};
  return result;
}

// Moves the point out0 to in0, with the step in out1. Sums the squares of both.
KERNEL_FUNCTION Totals kernel_commit(Lane lane) {
  double point = input(lane, 0);
  double step = output(lane, 1, point - previous(lane, 0));
  output(lane, 0, point);
  return terms(step * step, point * point, 0, 0);
}

// Sums the squares of the gradient in0, the new point in1, and its distance from the old one, in2.
KERNEL_FUNCTION Totals kernel_update_squares(Lane lane) {
  double update = input(lane, 1) - input(lane, 2);
  return terms(input(lane, 0) * input(lane, 0), input(lane, 1) * input(lane, 1), update * update,
               0);
}

// out0 = scalar0 in0 + scalar1 I, for matrices of order `index`. Sums the squares.
KERNEL_FUNCTION Totals kernel_add_diagonal(Lane lane) {
  double diagonal = lane.index % (lane.operands->index + 1) == 0 ? scalar(lane, 1) : 0;
  double entry = output(lane, 0, scalar(lane, 0) * input(lane, 0) + diagonal);
  return term(entry * entry);
}

// out0 = the transpose of in0, a different matrix of order `index`.
KERNEL_FUNCTION Totals kernel_transpose(Lane lane) {
  size_t order = lane.operands->index;
  size_t mirror = lane.index % order * order + lane.index / order;
  return term(output(lane, 0, load_at(lane, lane.operands->in[0], mirror)));
}

// out0 = unit vector number `index`.
KERNEL_FUNCTION Totals kernel_unit(Lane lane) {
  return term(output(lane, 0, lane.index == lane.operands->index ? 1 : 0));
}

// Feeds the gradient in0 to the moments out0 and out1, and puts the direction in out2. The scalars
// are beta1, beta2, their two bias corrections, and delta.
KERNEL_FUNCTION Totals kernel_adam(Lane lane) {
  double gradient = input(lane, 0);
  double beta1 = scalar(lane, 0);
  double beta2 = scalar(lane, 1);
  double first = output(lane, 0, beta1 * previous(lane, 0) + (1 - beta1) * gradient);
  double second = output(lane, 1, beta2 * previous(lane, 1) + (1 - beta2) * gradient * gradient);
  double scale = sqrt(second * scalar(lane, 3)) + scalar(lane, 4);
  return term(output(lane, 2, -first * scalar(lane, 2) / scale));
}

// out0 = in0 with scalar0 (|entry| + scalar1) added to each entry of its diagonal, for matrices of
// order `index`.
KERNEL_FUNCTION Totals kernel_shift_diagonal(Lane lane) {
  double entry = input(lane, 0);
  bool diagonal = lane.index % (lane.operands->index + 1) == 0;
  return term(
      output(lane, 0, entry + (diagonal ? scalar(lane, 0) * (fabs(entry) + scalar(lane, 1)) : 0)));
}

#endif
