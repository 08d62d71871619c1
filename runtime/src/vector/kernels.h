// The elementwise operations that optimizers are built from, written once for every device.
//
// A kernel handles one index and returns terms, which the device sums over all indices. Arithmetic
// is in double for either precision. An output may be the very same vector as an input. This file
// is also compiled as CUDA C++.
#ifndef GAD_VECTOR_KERNELS_H
#define GAD_VECTOR_KERNELS_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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
  X(KERNEL_BOX_SHORTEN, kernel_box_shorten, 3)

#define KERNEL_ENUMERATOR(name, function, sums) name,
typedef enum Kernel { FOR_EACH_KERNEL(KERNEL_ENUMERATOR) } Kernel;

typedef struct Operands {
  void *out[3];
  const void *in[5];
  double scalar[5];
  size_t index;
} Operands;

typedef struct Totals {
  double sum[4];
  uint64_t hash;
} Totals;

#ifdef __CUDACC__
#define KERNEL_FUNCTION static __device__ __forceinline__
#else
#define KERNEL_FUNCTION static inline __attribute__((always_inline))
#endif

// One index of one launch. `single` is a constant wherever a kernel is inlined.
typedef struct Lane {
  const Operands *operands;
  size_t index;
  bool single;
} Lane;

KERNEL_FUNCTION double load_at(Lane lane, const void *vector, size_t index) {
  return lane.single ? (double)((const float *)vector)[index] : ((const double *)vector)[index];
}

// Returns the value as it was stored.
KERNEL_FUNCTION double store_at(Lane lane, void *vector, size_t index, double value) {
  if (lane.single) {
    return ((float *)vector)[index] = (float)value;
  }
  return ((double *)vector)[index] = value;
}

KERNEL_FUNCTION double input(Lane lane, int which) {
  return load_at(lane, lane.operands->in[which], lane.index);
}

KERNEL_FUNCTION double previous(Lane lane, int which) {
  return load_at(lane, lane.operands->out[which], lane.index);
}

KERNEL_FUNCTION double output(Lane lane, int which, double value) {
  return store_at(lane, lane.operands->out[which], lane.index, value);
}

KERNEL_FUNCTION double scalar(Lane lane, int which) {
  return lane.operands->scalar[which];
}

KERNEL_FUNCTION Totals terms(double first, double second, double third, double fourth) {
  Totals result = {{first, second, third, fourth}, 0};
  return result;
}

KERNEL_FUNCTION Totals term(double value) {
  return terms(value, 0, 0, 0);
}

// Passes NaN through, unlike fmin and fmax, so that a bad direction is noticed.
KERNEL_FUNCTION double clamp(double value, double lower, double upper) {
  return value < lower ? lower : value > upper ? upper : value;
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

// A hash of in0, whose first entry is number `index` of the point. The mixing is SplitMix64's.
KERNEL_FUNCTION Totals kernel_fingerprint(Lane lane) {
  double value = input(lane, 0) + 0.0; // Minus zero is the same point as zero.
  uint64_t bits;
  memcpy(&bits, &value, sizeof bits);
  bits += (lane.operands->index + lane.index + 1) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  Totals result = {{0, 0, 0, 0}, bits ^ (bits >> 31)};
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

// In the box kernels in0 is a point, in1 and in2 are its bounds, and in3 is a gradient.

KERNEL_FUNCTION Totals kernel_clamp(Lane lane) {
  return term(output(lane, 0, clamp(input(lane, 0), input(lane, 1), input(lane, 2))));
}

KERNEL_FUNCTION bool is_blocked(Lane lane, double direction) {
  return (direction < 0 && input(lane, 0) <= input(lane, 1)) ||
         (direction > 0 && input(lane, 0) >= input(lane, 2));
}

// The part of `step` that stays in the box.
KERNEL_FUNCTION double within_box(Lane lane, double step) {
  return clamp(step, input(lane, 1) - input(lane, 0), input(lane, 2) - input(lane, 0));
}

// Zeroes the entries of the direction out0 that point out of the box, and sums the slope.
KERNEL_FUNCTION Totals kernel_box_aim(Lane lane) {
  double direction = previous(lane, 0);
  return term(input(lane, 3) * output(lane, 0, is_blocked(lane, direction) ? 0 : direction));
}

// out0 = the projection of in0 + scalar0 in4. Sums the change that the gradient predicts.
KERNEL_FUNCTION Totals kernel_box_move(Lane lane) {
  double start = input(lane, 0);
  double step = scalar(lane, 0) * input(lane, 4);
  double bound = step < 0 ? input(lane, 1) : input(lane, 2);
  // A step computed as bound - start must land on the bound, though it was rounded.
  double slack = 1 + 2 * (lane.single ? (double)FLT_EPSILON : DBL_EPSILON);
  bool arrives = fabs(step) * slack >= fabs(bound - start);
  double end = arrives ? bound : clamp(start + step, input(lane, 1), input(lane, 2));
  return term(input(lane, 3) * (output(lane, 0, end) - start));
}

// Sums the slope along the projection of the direction in4.
KERNEL_FUNCTION Totals kernel_box_slope(Lane lane) {
  double direction = input(lane, 4);
  return term(is_blocked(lane, direction) ? 0 : input(lane, 3) * direction);
}

// Sums the squares of the projected gradient.
KERNEL_FUNCTION Totals kernel_box_gradient(Lane lane) {
  double projected = within_box(lane, -input(lane, 3));
  return term(projected * projected);
}

// The projected steepest-descent path at time scalar0: out0 is the step so far, out1 the velocity,
// and out2 is 1 where the variable is still free. Sums gradient times step, step squared, velocity
// squared, and the free variables.
KERNEL_FUNCTION Totals kernel_box_path(Lane lane) {
  double gradient = input(lane, 3);
  double wanted = -scalar(lane, 0) * gradient;
  double below = input(lane, 1) - input(lane, 0);
  double above = input(lane, 2) - input(lane, 0);
  bool stopped =
      (gradient > 0 && wanted <= below) || (gradient < 0 && wanted >= above) || below == above;
  double step = output(lane, 0, clamp(wanted, below, above));
  double velocity = output(lane, 1, stopped ? 0 : -gradient);
  return terms(gradient * step, step * step, velocity * velocity, output(lane, 2, stopped ? 0 : 1));
}

// out0 = the part of the step in4 that stays in the box. Sums its slope, its squares, and the
// entries that were cut.
KERNEL_FUNCTION Totals kernel_box_shorten(Lane lane) {
  double wanted = input(lane, 4);
  double step = output(lane, 0, within_box(lane, wanted));
  return terms(input(lane, 3) * step, step * step, step != wanted ? 1 : 0, 0);
}

#endif
