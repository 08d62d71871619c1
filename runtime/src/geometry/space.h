// The product of all arrays' geometries. Vectors here hold every parameter, array after array.
#ifndef GAD_GEOMETRY_SPACE_H
#define GAD_GEOMETRY_SPACE_H

#include "geometry/geometry.h"
#include "problem/problem.h"

typedef struct Space {
  Vectors *vectors;
  Block *blocks;
  size_t block_count;
  size_t length;
  bool curved;  // Some array is on a manifold.
  bool bounded; // Some array is in a box.
  void *point;  // The last accepted point.
  void *direction;
  void *lower; // If bounded. Infinite outside boxes.
  void *upper;
} Space;

// The caller checks `vectors->exhausted`.
void gad_space_init(Space *space, Vectors *vectors, const gad_problem *problem,
                    gad_retraction retraction);

static inline void *gad_part(const Block *block, const void *vector) {
  return gad_at(block->vectors, vector, block->offset);
}

// Takes the caller's arrays as the accepted point, clamping them into boxes.
gad_code gad_space_admit(Space *space, gad_error *error);
// Puts the accepted point back in the caller's arrays.
void gad_space_restore(Space *space);
// A 64-bit hash of the caller's arrays.
uint64_t gad_space_fingerprint(Space *space);

// For a gradient at the caller's arrays: passes over slopes that are not finite but can move
// nothing, and returns the squared norm.
double gad_space_screen(Space *space, void *gradient);
// Moves the caller's arrays off each bound where that gradient is still not finite, if there is
// any.
bool gad_space_nudge(Space *space, const void *gradient);
// Gives the last move, of length `alpha`, as a tangent at the accepted point.
void gad_space_displacement(Space *space, double alpha, void *tangent);

// Geometry's functions, over all arrays.
double gad_space_measure(Space *space, const void *whitened_gradient);
double gad_space_aim(Space *space, const void *gradient);
double gad_space_move(Space *space, double alpha, const void *gradient);
double gad_space_slope(Space *space, const void *gradient);
void gad_space_to_tangent(Space *space, void *vector);
void gad_space_whiten(Space *space, void *tangent);
void gad_space_unwhiten(Space *space, void *tangent);
void gad_space_hessian(Space *space, const void *gradient, const void *tangent, void *product);

// The largest alpha at which no manifold array has passed its cap.
double gad_space_longest_step(const Space *space);
// The alpha at which the direction first meets a bound, which may be 0 or infinite.
double gad_space_first_bound(Space *space);
// Carries a tangent, whitened or not, along the last move.
void gad_space_transport(Space *space, void *tangent);

typedef struct Movement {
  double step_norm;
  double point_norm;
} Movement;

// Accepts the last move, and leaves it in `step` as a whitened tangent at the new point.
Movement gad_space_commit(Space *space, void *step);

#endif
