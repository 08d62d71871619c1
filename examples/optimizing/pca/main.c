// Principal components, found by optimizing over matrices with orthonormal columns.
#include <gad/gad.h>
#include <math.h>
#include <stdio.h>

#include "../solve.h"
#include "variance_grad.h"

enum { DIMENSIONS = 8, AXES = 3 };

int main(void) {
  // The covariance of a random walk at eight successive times.
  double covariance[DIMENSIONS * DIMENSIONS];
  for (int row = 0; row < DIMENSIONS; row++) {
    for (int column = 0; column < DIMENSIONS; column++) {
      covariance[row * DIMENSIONS + column] = 1 + fmin(row, column);
    }
  }
  double axes[DIMENSIONS * AXES] = {0};
  for (int axis = 0; axis < AXES; axis++) {
    axes[axis * AXES + axis] = 1; // The start must be orthonormal too.
  }

  gad_problem *problem = weighted_variance_problem(DIMENSIONS, AXES, axes, covariance);
  gad_problem_set_stiefel(problem, "axes", DIMENSIONS, AXES);
  bool converged = solve(problem);
  gad_problem_destroy(problem);
  if (!converged) {
    return 1;
  }
  for (int axis = 0; axis < AXES; axis++) {
    printf("axis %d:", axis + 1);
    for (int row = 0; row < DIMENSIONS; row++) {
      printf(" %11.8f", axes[row * AXES + axis]);
    }
    putchar('\n');
  }
  return 0;
}
