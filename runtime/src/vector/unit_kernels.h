// Kernels that treat each variable on its own scale. optimizer/units.h explains the units.
#ifndef GAD_VECTOR_UNIT_KERNELS_H
#define GAD_VECTOR_UNIT_KERNELS_H

#include "vector/lane.h"

// Puts the step out0 and its change of gradient out1 into the units in0. Sums the squares of each.
KERNEL_FUNCTION Totals kernel_pair_in_units(Lane lane) {
  double step = output(lane, 0, previous(lane, 0) / input(lane, 0));
  double change = output(lane, 1, previous(lane, 1) * input(lane, 0));
  return terms(step * step, change * change, 0, 0);
}

// A variable's leverage is |x g|, for the point in0 and the gradient in1, and at most scalar0. Sums
// and counts it where it is above scalar2.
KERNEL_FUNCTION Totals kernel_leverage(Lane lane) {
  double leverage = smaller(fabs(input(lane, 0) * input(lane, 1)), scalar(lane, 0));
  return leverage > scalar(lane, 2) ? terms(leverage, 1, 0, 0) : term(0);
}

// out0 = scalar2 plus the logarithm of a first unit: the variable's size, as far as its leverage is
// counted. One that is 0 gets the size that would give it the leverage scalar1. With neither
// size nor slope it is not finite.
KERNEL_FUNCTION Totals kernel_guess_unit(Lane lane) {
  double slope = fabs(input(lane, 1));
  double size = smaller(fabs(input(lane, 0)), scalar(lane, 0) / slope);
  return term(output(lane, 0, scalar(lane, 2) + log(size == 0 ? scalar(lane, 1) / slope : size)));
}

// Adds scalar0 times the squares of the step in0 and of its change of gradient in1 to out0 and
// out1.
KERNEL_FUNCTION Totals kernel_observe_pair(Lane lane) {
  output(lane, 0, previous(lane, 0) + scalar(lane, 0) * input(lane, 0) * input(lane, 0));
  return term(
      output(lane, 1, previous(lane, 1) + scalar(lane, 0) * input(lane, 1) * input(lane, 1)));
}

// Turns those sums, out0 and in0, into the logarithm of the factor that would make them equal. If
// the slope in1 never changed, though the variable moved, the logarithm is scalar0.
KERNEL_FUNCTION Totals kernel_estimate_unit(Lane lane) {
  bool straight = input(lane, 0) == 0 && previous(lane, 0) > 0 && input(lane, 1) != 0;
  return term(
      output(lane, 0, straight ? scalar(lane, 0) : log(previous(lane, 0) / input(lane, 0)) / 4));
}

// Sums and counts the finite entries of in0.
KERNEL_FUNCTION Totals kernel_sum_known(Lane lane) {
  bool known = fabs(input(lane, 0)) <= DBL_MAX;
  return terms(known ? input(lane, 0) : 0, known ? 1 : 0, 0, 0);
}

// Draws the logarithm out0 by up to scalar1 towards scalar0, and turns it into the factor by which
// the unit out1 is then multiplied. Counts the units that change tenfold beside the others.
KERNEL_FUNCTION Totals kernel_revise_unit(Lane lane) {
  double excess = fabs(previous(lane, 0)) <= DBL_MAX ? previous(lane, 0) - scalar(lane, 0) : 0;
  excess -= clamp(excess, -scalar(lane, 1), scalar(lane, 1));
  double unit = previous(lane, 1);
  double most = lane.single ? 1e30 : 1e200;
  output(lane, 0,
         output(lane, 1, clamp(unit * exp(scalar(lane, 0) + excess), 1 / most, most)) / unit);
  return term(fabs(excess) > 2.3 ? 1 : 0);
}

// Adds scalar1 times the length of the step in0 to the travel out0. For the point in1 and the
// tolerance scalar0, counts the entries of the step that are large beside
//   1. the spacing of floating numbers there;
//   2. also the tolerance times the lesser of the point and the travel, as one may be an offset and
//      the other the way from a distant start;
//   3. also the tolerance times the travel, if the point is within that of zero. In float it is a
//      hundredth of that, or an ordinary minimum would look like zero from a poor start.
KERNEL_FUNCTION Totals kernel_travel(Lane lane) {
  double step = fabs(input(lane, 0));
  double point = fabs(input(lane, 1));
  double travel = output(lane, 0, previous(lane, 0) + scalar(lane, 1) * step);
  double spacing = 2 * epsilon_of(lane) * point;
  double fine = larger(spacing, scalar(lane, 0) * smaller(point, travel));
  double speck = (lane.single ? 0.01 : 1) * scalar(lane, 0) * travel;
  double coarse = point <= speck ? speck : fine;
  return terms(step > spacing ? 1 : 0, step > fine ? 1 : 0, step > coarse ? 1 : 0, 0);
}

// In the kernels of probes, in0 is the point, in1 its travel and in2 its units. A step of scalar0
// units would double f, and one of scalar1 units should just show in f.

KERNEL_FUNCTION double size_of_variable(Lane lane) {
  double size = larger(fabs(input(lane, 0)), input(lane, 1));
  return size > 0 ? size : scalar(lane, 0) > 0 ? scalar(lane, 0) * input(lane, 2) : 1;
}

KERNEL_FUNCTION double first_probe(Lane lane) {
  double root = sqrt(epsilon_of(lane));
  double point = fabs(input(lane, 0));
  double size = size_of_variable(lane);
  double length = larger(root * point,
                         smaller(scalar(lane, 1) * input(lane, 2), cbrt(epsilon_of(lane)) * size));
  return length == 0 ? root * size : length;
}

// Sums the squares of the direction in3 over three lengths: a first probe's, the variable's size,
// and the furthest worth trying. That is very far for one that has never been anything but zero.
KERNEL_FUNCTION Totals kernel_probe_length(Lane lane) {
  double step = input(lane, 3) * input(lane, 2);
  double near = step / first_probe(lane);
  double middle = step / size_of_variable(lane);
  double far = middle * (input(lane, 0) == 0 && input(lane, 1) == 0 ? 1e-12 : 1e-3);
  return terms(near * near, middle * middle, far * far, 0);
}

// out0 = the random vector with seed `index`, times the mask in3.
KERNEL_FUNCTION Totals kernel_random(Lane lane) {
  return term(output(lane, 0, random_number(lane.operands->index, lane.index) * input(lane, 3)));
}

// The same, with each entry as long as a first probe.
KERNEL_FUNCTION Totals kernel_random_probe(Lane lane) {
  return term(output(lane, 0,
                     random_number(lane.operands->index, lane.index) * input(lane, 3) *
                         first_probe(lane) / input(lane, 2)));
}

// Clears the flag out0 unless, by the slope in3 and the curvature in4, a change as large as the
// variable itself would move f by at most scalar2. Sums the flags.
KERNEL_FUNCTION Totals kernel_flat(Lane lane) {
  double size = size_of_variable(lane);
  double units = size / input(lane, 2);
  bool flat = fabs(input(lane, 3)) * size + input(lane, 4) * units * units <= scalar(lane, 2);
  return term(output(lane, 0, flat ? previous(lane, 0) : 0));
}

#endif
