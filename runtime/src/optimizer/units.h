// A unit for each variable, so that a run does not depend on those that the caller chose.
//
// A step is in units once it is whitened and divided by them, and a gradient once it is whitened
// and multiplied by them. They aim at a Hessian near I there. All entries of a manifold share one
// unit, so that scaling commutes with its geometry.
#ifndef GAD_OPTIMIZER_UNITS_H
#define GAD_OPTIMIZER_UNITS_H

#include "geometry/space.h"

// Problems up to this size are treated variable by variable, whatever that costs.
enum { FEW_VARIABLES = 32 };

typedef struct Units {
  Space *space;
  void *lengths;
  // What has been observed: sums of squares of steps, and of their changes of gradient.
  void *steps;
  void *changes;
} Units;

// Every unit starts as 1.
void gad_units_init(Units *units, Space *space);
void gad_units_reset(Units *units);
// From the accepted point alone, such that minus the gradient in units is a fair first step. It
// overwrites the space's direction.
void gad_units_guess(Units *units, double value, const void *gradient, const void *whitened);

// Makes a step in units the space's direction. It may be that very vector.
void gad_units_direct(Units *units, const void *step);

// Better units come from pairs, which must be in the present ones.
void gad_units_clear(Units *units);
void gad_units_observe(Units *units, const void *step, const void *change, double curvature);
// With a `gradient`, a variable whose slope never changed gets a far larger unit. Returns whether
// any unit changed tenfold beside the others.
bool gad_units_revise(Units *units, const void *gradient);
// Brings a pair from before the last revision into the new units, and returns its y'y.
double gad_units_convert(Units *units, void *step, void *change);

#endif
