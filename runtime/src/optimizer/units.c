#include "optimizer/units.h"

// A first step changes the variables by about this share, unless the slope then promises to lower f
// by more than the second number times |f|.
static const double first_share = 0.3;
static const double most_promise = 4;

void gad_units_init(Units *units, Space *space) {
  *units = (Units){.space = space};
  units->lengths = gad_new_vector(space->vectors, space->length);
  units->steps = gad_new_vector(space->vectors, space->length);
  units->changes = gad_new_vector(space->vectors, space->length);
  if (!space->vectors->exhausted) {
    gad_units_reset(units);
  }
}

void gad_units_reset(Units *units) {
  gad_fill(units->space->vectors, units->space->length, units->lengths, 1);
}

static double mean_known(Vectors *vectors, size_t length, const void *numbers) {
  Totals totals = gad_reduce(vectors, KERNEL_SUM_KNOWN, length, &(Operands){.in = {numbers}});
  return totals.sum[0] / totals.sum[1];
}

// Multiplies the units by factors whose logarithms are in `steps`, and leaves the factors there.
// Estimates are noisy, so each is first drawn towards their mean, by up to a factor of `doubt`.
static bool apply_factors(Units *units, double doubt) {
  Space *space = units->space;
  for (size_t index = 0; index < space->block_count; index++) {
    const Block *block = &space->blocks[index];
    if (block->frame) {
      void *part = gad_part(block, units->steps);
      gad_fill(space->vectors, block->length, part,
               mean_known(space->vectors, block->length, part));
    }
  }
  double mean = mean_known(space->vectors, space->length, units->steps);
  Operands operands = {.out = {units->steps, units->lengths},
                       .scalar = {isnan(mean) ? 0 : mean, log(doubt)}};
  return gad_reduce(space->vectors, KERNEL_REVISE_UNIT, space->length, &operands).sum[0] > 0;
}

// The multiple of minus the gradient in units that makes a fair first step.
static double first_multiple(Units *units, double size, bool has_leverage, const void *gradient,
                             const void *whitened) {
  Space *space = units->space;
  Vectors *vectors = space->vectors;
  gad_weigh(vectors, space->length, units->changes, whitened, units->lengths);
  gad_units_direct(units, units->changes);
  gad_scale(vectors, space->length, space->direction, -1, space->direction);
  double slope = -gad_space_aim(space, gradient);
  if (!(slope > 0)) {
    return 1;
  }
  gad_copy(vectors, space->length, units->steps, space->point);
  Operands operands = {.out = {units->steps, units->changes}, .in = {units->lengths}};
  double extent = gad_reduce(vectors, KERNEL_PAIR_IN_UNITS, space->length, &operands).sum[0];
  double by_size = first_share * sqrt((has_leverage ? extent : 1) / slope);
  if (size == 0) {
    return by_size;
  }
  return has_leverage ? fmin(by_size, most_promise * size / slope) : 2 * size / slope;
}

void gad_units_guess(Units *units, double value, const void *gradient, const void *whitened) {
  Space *space = units->space;
  Vectors *vectors = space->vectors;
  double size = fabs(value);
  Operands operands = {
      .out = {units->steps},
      .in = {space->point, whitened},
      .scalar = {size > 0 ? most_promise * size : INFINITY, 0, 64 * vectors->epsilon * size}};
  Totals leverage = gad_reduce(vectors, KERNEL_LEVERAGE, space->length, &operands);
  bool has_leverage = leverage.sum[1] > 0;
  // Where the variables with a size can hardly change f, it is left to those that start at 0.
  operands.scalar[1] = has_leverage ? fmax(leverage.sum[0] / leverage.sum[1], size / 4)
                       : size > 0   ? size
                                    : sqrt(gad_dot(vectors, space->length, whitened, whitened));
  // Roughly right already, so that nothing overflows a float on the way.
  operands.scalar[2] = operands.scalar[1] > 0 ? -log(operands.scalar[1]) / 2 : 0;
  gad_map(vectors, KERNEL_GUESS_UNIT, space->length, &operands);
  gad_units_reset(units);
  // Many variables mostly share their units, and some start small or level by mere chance.
  apply_factors(units, space->length > FEW_VARIABLES ? 10 : 1);
  double multiple = first_multiple(units, size, has_leverage, gradient, whitened);
  gad_fill(vectors, space->length, units->steps, log(multiple) / 2);
  apply_factors(units, 1);
}

void gad_units_direct(Units *units, const void *step) {
  Space *space = units->space;
  gad_weigh(space->vectors, space->length, space->direction, step, units->lengths);
  gad_space_unwhiten(space, space->direction);
}

void gad_units_clear(Units *units) {
  gad_zero(units->space->vectors, units->space->length, units->steps);
  gad_zero(units->space->vectors, units->space->length, units->changes);
}

// Over a full set of conjugate pairs, these sums are the diagonals of the inverse Hessian and of
// the Hessian. The revision makes the two equal.
void gad_units_observe(Units *units, const void *step, const void *change, double curvature) {
  Operands operands = {
      .out = {units->steps, units->changes}, .in = {step, change}, .scalar = {1 / curvature}};
  gad_map(units->space->vectors, KERNEL_OBSERVE_PAIR, units->space->length, &operands);
}

bool gad_units_revise(Units *units, const void *gradient) {
  Space *space = units->space;
  Operands operands = {.out = {units->steps},
                       .in = {units->changes, gradient ? gradient : units->changes},
                       .scalar = {log(1e4)}};
  gad_map(space->vectors, KERNEL_ESTIMATE_UNIT, space->length, &operands);
  return apply_factors(units, 2);
}

double gad_units_convert(Units *units, void *step, void *change) {
  Operands operands = {.out = {step, change}, .in = {units->steps}};
  return gad_reduce(units->space->vectors, KERNEL_PAIR_IN_UNITS, units->space->length, &operands)
      .sum[1];
}
