// What kernels are written with.
//
// A kernel handles one index and returns terms, which the device sums over all indices. Arithmetic
// is in double for either precision. An output may be the very same vector as an input.
#ifndef GAD_VECTOR_LANE_H
#define GAD_VECTOR_LANE_H

#include <float.h>
#include <math.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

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

// Unlike fmin and fmax, these two need no library call.
KERNEL_FUNCTION double smaller(double first, double second) {
  return second < first ? second : first;
}

KERNEL_FUNCTION double larger(double first, double second) {
  return second > first ? second : first;
}

KERNEL_FUNCTION double epsilon_of(Lane lane) {
  return lane.single ? (double)FLT_EPSILON : DBL_EPSILON;
}

// SplitMix64's mixing, of `bits` with an index.
KERNEL_FUNCTION uint64_t scramble(uint64_t bits, uint64_t index) {
  bits += (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
  bits = (bits ^ (bits >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
  bits = (bits ^ (bits >> 27)) * UINT64_C(0x94d049bb133111eb);
  return bits ^ (bits >> 31);
}

// Between 1/2 and 3/2 in magnitude. Bare signs could be a symmetry of f.
KERNEL_FUNCTION double random_number(uint64_t seed, uint64_t index) {
  uint64_t bits = scramble(scramble(0, seed), index);
  return ((bits & 1) != 0 ? 1 : -1) * (0.5 + (double)(bits >> 40) / (1 << 24));
}

#endif
