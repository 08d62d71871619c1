// Turns a matrix into a point on a manifold, by QR.
#include <lapacke.h>
#include <limits.h>
#include <stdlib.h>

#include <gad/problem.h>

#include "support/error.h"
#include "vector/kernels.h"

// Replaces a column-major matrix by its Q, signed so that R has a positive diagonal. `scratch`
// holds three numbers per column.
static bool factor(double *matrix, lapack_int rows, lapack_int columns, double epsilon,
                   double *scratch) {
  double *reflectors = scratch;
  double *diagonal = reflectors + columns;
  double *work = diagonal + columns;
  LAPACKE_dgeqrf_work(LAPACK_COL_MAJOR, rows, columns, matrix, rows, reflectors, work, columns);
  for (lapack_int column = 0; column < columns; column++) {
    const double *entries = matrix + (size_t)column * (size_t)rows;
    double norm = 0;
    for (lapack_int row = 0; row <= column; row++) {
      norm = hypot(norm, entries[row]);
    }
    diagonal[column] = entries[column];
    if (!(fabs(diagonal[column]) > 16 * epsilon * norm)) {
      return false;
    }
  }
  LAPACKE_dorgqr_work(LAPACK_COL_MAJOR, rows, columns, columns, matrix, rows, reflectors, work,
                      columns);
  for (size_t index = 0; index < (size_t)rows * (size_t)columns; index++) {
    matrix[index] *= copysign(1, diagonal[index / (size_t)rows]);
  }
  return true;
}

gad_code gad_orthonormalize(gad_precision precision, void *data, size_t rows, size_t columns,
                            gad_error *error) {
  gad_error_clear(error);
  if (!data || columns == 0 || rows < columns || rows > INT_MAX / columns) {
    return gad_fail(error, GAD_ERROR_INVALID,
                    "cannot orthonormalize %zu by %zu: it needs data, and rows >= columns >= 1",
                    rows, columns);
  }
  size_t length = rows * columns;
  double *matrix = calloc(length + 3 * columns, sizeof *matrix);
  if (!matrix) {
    gad_out_of_memory(error, "a QR factorisation");
    return GAD_ERROR_MEMORY;
  }
  Lane lane = {.single = precision == GAD_FLOAT};
  for (size_t index = 0; index < length; index++) {
    matrix[index % columns * rows + index / columns] = load_at(lane, data, index);
  }
  bool factored = factor(matrix, (lapack_int)rows, (lapack_int)columns,
                         lane.single ? FLT_EPSILON : DBL_EPSILON, matrix + length);
  for (size_t index = 0; factored && index < length; index++) {
    store_at(lane, data, index, matrix[index % columns * rows + index / columns]);
  }
  free(matrix);
  return factored
             ? GAD_OK
             : gad_fail(error, GAD_ERROR_INVALID,
                        "cannot orthonormalize columns that are zero, dependent or not finite");
}
