// What an optimizer needs from the set that one array lives in.
//
// Whitened coordinates: multiplying a tangent by the square root of the metric turns the metric
// into the plain dot product, and commutes with transport. Curvature methods work in them, and so
// need not know that there are manifolds.
#ifndef GAD_GEOMETRY_GEOMETRY_H
#define GAD_GEOMETRY_GEOMETRY_H

#include <gad/optimizer.h>

#include "vector/vectors.h"

typedef struct Geometry Geometry;
typedef struct Frame Frame;

// One array. All vectors passed with it start at its first entry.
typedef struct Block {
  const Geometry *geometry;
  Vectors *vectors;
  const char *group;
  size_t offset; // In a vector of all parameters.
  size_t length;
  size_t columns;
  void *trial; // The caller's array.
  void *point; // The last accepted point.
  void *direction;
  const void *lower;
  const void *upper;
  Frame *frame; // On a manifold.
  double slope; // Along `direction`, at `point`.
} Block;

struct Geometry {
  // Moves `trial` into the set, if that is allowed. Returns how far outside it remains.
  double (*admit)(Block *block);
  // The squared gradient norm that stopping tests use. Null if that is the plain one.
  double (*measure)(Block *block, const void *gradient);
  // Makes `direction` feasible, readies `move`, and returns the slope.
  double (*aim)(Block *block, const void *gradient);
  // Builds `trial`, and returns the change in f that the gradient at `point` predicts.
  double (*move)(Block *block, double alpha, const void *gradient);
  // The derivative of f in alpha, given the gradient at `trial`.
  double (*slope)(Block *block, const void *gradient);

  // The rest are null in a flat space.

  // Applies the gradient formula in place.
  void (*to_tangent)(Block *block, void *vector);
  // Multiplies in place by the metric to the power 1/2, or if `inverse` -1/2. Null if that is I.
  void (*whiten)(Block *block, void *tangent, bool inverse);
  // Turns a Euclidean Hessian product into the Riemannian one, in place.
  void (*hessian)(Block *block, const void *gradient, const void *tangent, void *product);
};

extern const Geometry gad_euclidean_geometry;
extern const Geometry gad_box_geometry;
extern const Geometry gad_stiefel_geometry;
extern const Geometry gad_grassmann_geometry;

#endif
