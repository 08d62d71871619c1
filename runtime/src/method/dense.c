#include "method/dense.h"

void *gad_dense_create(gad_optimizer *optimizer) {
  Vectors *vectors = &optimizer->vectors;
  Dense *dense = gad_new_host(vectors, 1, sizeof *dense);
  if (!dense) {
    return NULL;
  }
  dense->inverse = gad_new_matrix(vectors, optimizer->length, optimizer->length);
  if (optimizer->space.curved) {
    dense->spare = gad_new_matrix(vectors, optimizer->length, optimizer->length);
  }
  dense->product = gad_new_vector(vectors, optimizer->length);
  if (!vectors->exhausted) {
    gad_dense_forget(optimizer, dense);
  }
  return dense;
}

void gad_dense_forget(gad_optimizer *optimizer, void *state) {
  Dense *dense = state;
  gad_zero(&optimizer->vectors, optimizer->length * optimizer->length, dense->inverse.data);
  gad_add_diagonal(&optimizer->vectors, dense->inverse, 0, dense->inverse, 1);
  dense->learned = false;
}

// H is symmetric, so a row times it is the same as it times a column.
static void apply(gad_optimizer *optimizer, const Dense *dense, double factor, const void *vector,
                  void *result) {
  gad_multiply(&optimizer->vectors, gad_matrix(result, 1, optimizer->length), factor,
               gad_matrix(vector, 1, optimizer->length), dense->inverse, 0);
}

Direction gad_dense_direct(gad_optimizer *optimizer, void *state) {
  const Dense *dense = state;
  if (!dense->learned) {
    return DIRECTION_STEEPEST;
  }
  apply(optimizer, dense, -1, optimizer->scaled, optimizer->space.direction);
  gad_units_direct(&optimizer->units, optimizer->space.direction);
  return DIRECTION_OWN;
}

static void transport_rows(gad_optimizer *optimizer, Matrix matrix) {
  for (size_t row = 0; row < matrix.rows; row++) {
    gad_space_transport(&optimizer->space,
                        gad_at(&optimizer->vectors, matrix.data, row * matrix.stride));
  }
}

// H = Q H Q'
void gad_dense_transport(gad_optimizer *optimizer, void *state) {
  Dense *dense = state;
  if (!dense->learned) {
    return;
  }
  Matrix half_done = dense->inverse;
  transport_rows(optimizer, half_done);
  dense->inverse = dense->spare;
  dense->spare = half_done;
  Operands operands = {
      .out = {dense->inverse.data}, .in = {half_done.data}, .index = optimizer->length};
  gad_map(&optimizer->vectors, KERNEL_TRANSPOSE, optimizer->length * optimizer->length, &operands);
  transport_rows(optimizer, dense->inverse);
}

double gad_dense_apply_to_change(gad_optimizer *optimizer, Dense *dense, const Secant *secant) {
  // The updates shrink an H that is too large at once, but are slow to grow one that is too small.
  if (!dense->learned && optimizer->adapts_units) {
    double size = fmax(1, secant->curvature / secant->change_squares);
    gad_add_diagonal(&optimizer->vectors, dense->inverse, size, dense->inverse, 0);
  }
  apply(optimizer, dense, 1, optimizer->change, dense->product);
  return gad_dot(&optimizer->vectors, optimizer->length, optimizer->change, dense->product);
}

void gad_dense_add_outer(gad_optimizer *optimizer, Dense *dense, double factor, const void *left,
                         const void *right) {
  gad_multiply(&optimizer->vectors, dense->inverse, factor, gad_matrix(left, optimizer->length, 1),
               gad_matrix(right, 1, optimizer->length), 1);
  dense->learned = true;
}
