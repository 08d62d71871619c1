#include "squares/triangle.h"

#include <lapacke.h>

// About 64 kB, which is also too little for OpenBLAS to share among threads.
enum { STACK_ENTRIES = 8192, WORK_PER_COLUMN = 64 };

Triangle *gad_triangle_create(Vectors *vectors, size_t order) {
  Triangle *triangle = gad_new_host(vectors, 1, sizeof *triangle);
  if (triangle) {
    triangle->order = order;
    // A wide matrix needs blocks tall enough to outweigh the triangle's own share of the work.
    triangle->stride = STACK_ENTRIES / order > 5 * order ? STACK_ENTRIES / order : 5 * order;
    triangle->block_rows = triangle->stride - order;
    triangle->stack = gad_new_host(vectors, triangle->stride, order * sizeof(double));
    triangle->work_length = WORK_PER_COLUMN * order;
    triangle->work = gad_new_host(vectors, order + triangle->work_length, sizeof(double));
  }
  return triangle;
}

void gad_triangle_clear(Triangle *triangle) {
  for (size_t column = 0; column < triangle->order; column++) {
    memset(triangle->stack + column * triangle->stride, 0, triangle->order * sizeof(double));
  }
}

// The reflectors are zero where the triangle is, so it stays a triangle.
void gad_triangle_fold(Triangle *triangle, size_t rows) {
  LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, (lapack_int)(triangle->order + rows),
                      (lapack_int)triangle->order, triangle->stack, (lapack_int)triangle->stride,
                      triangle->work, triangle->work + triangle->order,
                      (lapack_int)triangle->work_length);
}

void gad_triangle_add(Triangle *triangle, const double *matrix) {
  for (size_t column = 0; column < triangle->order; column++) {
    memcpy(gad_triangle_inlet(triangle, column), matrix + column * triangle->order,
           triangle->order * sizeof(double));
  }
  gad_triangle_fold(triangle, triangle->order);
}

void gad_triangle_copy(const Triangle *triangle, double *matrix) {
  for (size_t column = 0; column < triangle->order; column++) {
    memcpy(matrix + column * triangle->order, triangle->stack + column * triangle->stride,
           triangle->order * sizeof(double));
  }
}
