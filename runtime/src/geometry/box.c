// Arrays with bounds. A step follows the projection of its ray onto the box.
#include "geometry/geometry.h"

static Operands operands_at(const Block *block, const void *point, const void *gradient,
                            void *result) {
  return (Operands){.out = {result},
                    .in = {point, block->lower, block->upper, gradient, block->direction}};
}

static double sum(Block *block, Kernel kernel, Operands operands) {
  return gad_reduce(block->vectors, kernel, block->length, &operands).sum[0];
}

static double admit(Block *block) {
  Operands operands = operands_at(block, block->trial, NULL, block->trial);
  gad_map(block->vectors, KERNEL_CLAMP, block->length, &operands);
  return 0;
}

static double measure(Block *block, const void *gradient) {
  return sum(block, KERNEL_BOX_GRADIENT, operands_at(block, block->point, gradient, NULL));
}

static double aim(Block *block, const void *gradient) {
  return sum(block, KERNEL_BOX_AIM, operands_at(block, block->point, gradient, block->direction));
}

static double move(Block *block, double alpha, const void *gradient) {
  Operands operands = operands_at(block, block->point, gradient, block->trial);
  operands.scalar[0] = alpha;
  return sum(block, KERNEL_BOX_MOVE, operands);
}

static double slope(Block *block, const void *gradient) {
  return sum(block, KERNEL_BOX_SLOPE, operands_at(block, block->trial, gradient, NULL));
}

const Geometry gad_box_geometry = {
    .admit = admit, .measure = measure, .aim = aim, .move = move, .slope = slope};
