// Kernels for bounds. Unless one says otherwise, in0 is a point, in1 and in2 are its bounds, and
// in3 is a gradient.
#ifndef GAD_VECTOR_BOX_KERNELS_H
#define GAD_VECTOR_BOX_KERNELS_H

#include "vector/lane.h"

KERNEL_FUNCTION Totals kernel_clamp(Lane lane) {
  return term(output(lane, 0, clamp(input(lane, 0), input(lane, 1), input(lane, 2))));
}

KERNEL_FUNCTION bool is_blocked(Lane lane, double direction) {
  return (direction < 0 && input(lane, 0) <= input(lane, 1)) ||
         (direction > 0 && input(lane, 0) >= input(lane, 2));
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
  double slack = 1 + 4 * epsilon_of(lane);
  bool arrives = fabs(step) * slack >= fabs(bound - start);
  double end = arrives ? bound : clamp(start + step, input(lane, 1), input(lane, 2));
  return term(input(lane, 3) * (output(lane, 0, end) - start));
}

// Sums the slope along the projection of the direction in4.
KERNEL_FUNCTION Totals kernel_box_slope(Lane lane) {
  double direction = input(lane, 4);
  return term(is_blocked(lane, direction) ? 0 : input(lane, 3) * direction);
}

// Sums the squares of the gradient, but for entries that press on a bound.
KERNEL_FUNCTION Totals kernel_box_gradient(Lane lane) {
  double gradient = input(lane, 3);
  return term(is_blocked(lane, -gradient) ? 0 : gradient * gradient);
}

// In the gradient out0, replaces slopes that are not finite but can move nothing. One that presses
// on a bound becomes the smallest number that still does. Sums the squares.
KERNEL_FUNCTION Totals kernel_box_finite(Lane lane) {
  double gradient = previous(lane, 0);
  if (!(fabs(gradient) <= DBL_MAX) && input(lane, 1) == input(lane, 2)) {
    gradient = 0;
  } else if (fabs(gradient) > DBL_MAX && is_blocked(lane, -gradient)) {
    gradient = copysign(lane.single ? (double)FLT_MIN : DBL_MIN, gradient);
  }
  output(lane, 0, gradient);
  return term(gradient * gradient);
}

// out0 = the point, moved just inside any bound where its slope is not finite. Counts those.
KERNEL_FUNCTION Totals kernel_box_nudge(Lane lane) {
  double point = input(lane, 0);
  double width = input(lane, 2) - input(lane, 1);
  double inwards = point <= input(lane, 1) ? 1 : point >= input(lane, 2) ? -1 : 0;
  double size = smaller(width, point != 0 ? fabs(point) : 1);
  double step = fabs(input(lane, 3)) <= DBL_MAX ? 0 : inwards * sqrt(epsilon_of(lane)) * size;
  return term(output(lane, 0, point + step) != point ? 1 : 0);
}

// Zeroes the change of gradient out0 where the step in4 left a variable on its bound. Such entries
// say nothing of the curvature among the variables that move.
KERNEL_FUNCTION Totals kernel_box_hold(Lane lane) {
  bool held = input(lane, 4) == 0 && (is_blocked(lane, 1) || is_blocked(lane, -1));
  return term(output(lane, 0, held ? 0 : previous(lane, 0)));
}

// out0 = 0 where a variable is pinned, or is pressed against a bound so near that reaching it would
// lower f by at most scalar0; else 1. in4 is its travel. Counts the ones, and the pinned.
KERNEL_FUNCTION Totals kernel_box_free(Lane lane) {
  double point = input(lane, 0);
  double gradient = input(lane, 3);
  double room = gradient > 0 ? point - input(lane, 1) : input(lane, 2) - point;
  bool near = room <= sqrt(epsilon_of(lane)) * larger(fabs(point), input(lane, 4)) &&
              room * fabs(gradient) <= scalar(lane, 0);
  bool pinned = input(lane, 1) == input(lane, 2);
  return terms(output(lane, 0, pinned || (gradient != 0 && near) ? 0 : 1), pinned ? 1 : 0, 0, 0);
}

// Of the entries of the direction in4 that meet a bound before scalar0, sums when, and counts them.
KERNEL_FUNCTION Totals kernel_box_crossings(Lane lane) {
  double direction = input(lane, 4);
  double when = ((direction < 0 ? input(lane, 1) : input(lane, 2)) - input(lane, 0)) / direction;
  bool crosses = direction != 0 && when < scalar(lane, 0);
  return terms(crosses ? when : 0, crosses ? 1 : 0, 0, 0);
}

// out0 and out1 = the steps to the two bounds, in the units in4. There is no room at all where the
// gradient presses on a bound.
KERNEL_FUNCTION Totals kernel_box_room(Lane lane) {
  bool held = is_blocked(lane, -input(lane, 3));
  output(lane, 0, held ? 0 : (input(lane, 1) - input(lane, 0)) / input(lane, 4));
  return term(output(lane, 1, held ? 0 : (input(lane, 2) - input(lane, 0)) / input(lane, 4)));
}

// In these last two there is no point, and in1 and in2 are the steps to the bounds.

// The projected steepest-descent path at time scalar0: out0 is the step so far, out1 the velocity,
// and out2 is 1 where the variable is still free. Sums gradient times step, step squared, velocity
// squared, and the free variables.
KERNEL_FUNCTION Totals kernel_box_path(Lane lane) {
  double gradient = input(lane, 3);
  double wanted = -scalar(lane, 0) * gradient;
  double below = input(lane, 1);
  double above = input(lane, 2);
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
  double step = output(lane, 0, clamp(wanted, input(lane, 1), input(lane, 2)));
  return terms(input(lane, 3) * step, step * step, step != wanted ? 1 : 0, 0);
}

#endif
