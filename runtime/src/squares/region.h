// The step of Levenberg-Marquardt: the p that minimizes |Rp + q| with |Dp| at most a radius, in a
// box.
//
// One singular value decomposition of R D^-1 gives the step for every radius, and shows its rank.
#ifndef GAD_SQUARES_REGION_H
#define GAD_SQUARES_REGION_H

#include <lapacke.h>

#include "vector/vectors.h"

typedef struct Region {
  size_t length;
  double cutoff; // A singular value counts as zero up to this share of the largest.

  // The caller sets these.
  const double *triangle; // [R q], by columns of `length` + 1 entries.
  double *scales;         // D. A variable whose scale is 0 stays where it is.
  double *below;          // The steps to the bounds.
  double *above;

  double *step;
  double damping; // That the radius called for, over the largest singular value squared.

  // The decomposition U S V' of the columns that are free.
  bool current; // Those are all that can move.
  size_t free_count;
  size_t rank;
  size_t *free;
  double *left;   // U
  double *values; // S
  double *right;  // V'

  double *weights;
  double *wanted;
  double *candidates[2];
  double *image;
  double *work;
  lapack_int work_length;
  lapack_int *integers;
} Region;

Region *gad_region_create(Vectors *vectors, size_t length);

// Call after setting the fields. Puts the Gauss-Newton step in `step`, with no regard to the radius
// or to bounds that are not yet reached, and returns the decrease that it promises.
double gad_region_prepare(Region *region);
void gad_region_solve(Region *region, double radius);

// Bends the last step to follow a curved valley, given the `chord` of Squares at its end. Returns
// the further decrease that this promises, or 0 if it is more than a correction.
double gad_region_bend(Region *region, const double *chord);

// Of a step: the decrease that the model promises, and |Dp|.
double gad_region_decrease(Region *region, const double *step);
double gad_region_size(const Region *region, const double *step);

// These two need a full rank, and nothing since gad_region_prepare. They deal in the coordinates
// z = S V' D p, in which the model's Hessian is 2I.
void gad_region_step_from(const Region *region, const double *coordinates, double *step);
// The distance there between the change of gradient that the model gives for `step`, and `change`.
double gad_region_surprise(Region *region, const double *step, const double *change);

#endif
