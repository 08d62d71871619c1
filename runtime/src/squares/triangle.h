// The triangle R of a tall matrix's QR factors, built a few rows at a time.
//
// Each block of rows is stacked under the triangle so far, and LAPACK factors the two while they
// are in the cache. So the matrix is read from memory once, rather than once for each column.
#ifndef GAD_SQUARES_TRIANGLE_H
#define GAD_SQUARES_TRIANGLE_H

#include "vector/vectors.h"

typedef struct Triangle {
  size_t order;
  size_t block_rows;
  size_t stride;
  double *stack; // By columns.
  double *work;
  size_t work_length;
} Triangle;

Triangle *gad_triangle_create(Vectors *vectors, size_t order);
void gad_triangle_clear(Triangle *triangle);

// Where a column of the next block goes.
static inline double *gad_triangle_inlet(const Triangle *triangle, size_t column) {
  return triangle->stack + column * triangle->stride + triangle->order;
}

// Takes in that many rows from the inlets.
void gad_triangle_fold(Triangle *triangle, size_t rows);
// These two deal in square matrices, by columns.
void gad_triangle_add(Triangle *triangle, const double *matrix);
void gad_triangle_copy(const Triangle *triangle, double *matrix);

#endif
