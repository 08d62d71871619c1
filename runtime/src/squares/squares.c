#include "squares/squares.h"

#include <cblas.h>
#include <stdio.h>

#include <gad/optimizer.h>

enum { MOST_BLOCK_ROWS = 4096, NARROW = 7 };

Squares *gad_squares_create(Vectors *vectors, const gad_problem *problem) {
  Squares *squares = gad_new_host(vectors, 1, sizeof *squares);
  if (squares) {
    *squares = (Squares){.problem = problem, .vectors = vectors, .caution = 1};
    squares->residuals = gad_new_host(vectors, problem->residual_count, sizeof(double));
    squares->jacobian =
        gad_new_host(vectors, problem->residual_count, problem->length * sizeof(double));
    squares->gradient = gad_new_host(vectors, problem->length, sizeof(double));
    squares->pulls = gad_new_host(vectors, MOST_BLOCK_ROWS, sizeof(double));
  }
  return squares;
}

LossTerms gad_loss_terms(const gad_problem *problem, double residual) {
  double scale = problem->loss_scale;
  if (problem->loss == GAD_LOSS_HUBER && fabs(residual) > scale) {
    return (LossTerms){scale * (2 * fabs(residual) - scale), copysign(scale, residual), 0};
  }
  if (problem->loss == GAD_LOSS_CAUCHY) {
    double ratio = residual / scale * (residual / scale);
    double weight = 1 / (1 + ratio);
    return (LossTerms){scale * scale * log1p(ratio), weight * residual, weight * (2 * weight - 1)};
  }
  return (LossTerms){residual * residual, residual, 1};
}

// Sums a block's share of f, and returns its pulls.
static const double *sum_block(Squares *squares, size_t first, size_t rows, double *value) {
  const double *residuals = squares->residuals + first;
  if (squares->problem->loss == GAD_LOSS_SQUARES) {
    *value += cblas_ddot((int)rows, residuals, 1, residuals, 1);
    return residuals;
  }
  double sum = 0;
  for (size_t row = 0; row < rows; row++) {
    LossTerms terms = gad_loss_terms(squares->problem, residuals[row]);
    sum += terms.value;
    squares->pulls[row] = terms.pull;
  }
  *value += sum;
  return squares->pulls;
}

// OpenBLAS's GEMV is several times slower than dot products on a very narrow matrix.
static void add_to_gradient(Squares *squares, size_t first, size_t rows, const double *pulls) {
  size_t length = squares->problem->length;
  const double *block = squares->jacobian + first * length;
  if (length > NARROW) {
    cblas_dgemv(CblasRowMajor, CblasTrans, (int)rows, (int)length, 2, block, (int)length, pulls, 1,
                1, squares->gradient, 1);
    return;
  }
  for (size_t column = 0; column < length; column++) {
    squares->gradient[column] += 2 * cblas_ddot((int)rows, block + column, (int)length, pulls, 1);
  }
}

static void weigh_block(Squares *squares, size_t first, size_t rows) {
  size_t length = squares->problem->length;
  for (size_t row = 0; row < rows; row++) {
    double residual = squares->residuals[first + row];
    LossTerms terms = gad_loss_terms(squares->problem, residual);
    if (terms.stiffness != 1) {
      double root =
          sqrt(fmax(fmax(terms.stiffness, squares->caution * terms.pull / residual), DBL_MIN));
      for (size_t column = 0; column < length; column++) {
        gad_triangle_inlet(squares->triangle, column)[row] *= root;
      }
      gad_triangle_inlet(squares->triangle, length)[row] /= root;
    }
  }
}

static void fold_block(Squares *squares, size_t first, size_t rows, const double *pulls) {
  size_t length = squares->problem->length;
  for (size_t column = 0; column < length; column++) {
    double *inlet = gad_triangle_inlet(squares->triangle, column);
    // A slope that is not finite may yet be passed over, so it must not spoil the other columns.
    if (isfinite(squares->gradient[column])) {
      cblas_dcopy((int)rows, squares->jacobian + first * length + column, (int)length, inlet, 1);
    } else {
      memset(inlet, 0, rows * sizeof(double));
    }
  }
  memcpy(gad_triangle_inlet(squares->triangle, length), pulls, rows * sizeof(double));
  if (squares->problem->loss != GAD_LOSS_SQUARES && squares->caution != GAD_OFF) {
    weigh_block(squares, first, rows);
  }
  gad_triangle_fold(squares->triangle, rows);
}

static void hand_out_gradient(Squares *squares, const gad_call *call) {
  double *next = squares->gradient;
  for (size_t index = 0; index < squares->problem->array_count; index++) {
    size_t length = squares->problem->arrays[index].length;
    gad_upload_doubles(squares->vectors, length, call->gradient[index], next);
    next += length;
  }
}

int gad_squares_evaluate(void *context, const gad_call *call, double *value) {
  Squares *squares = context;
  const gad_problem *problem = squares->problem;
  gad_call point = {.x = call->x, .step = call->step, .stream = call->stream};
  int code = problem->residuals(problem->context, &point, squares->residuals,
                                call->gradient ? squares->jacobian : NULL);
  if (code != 0) {
    return code;
  }
  size_t length = problem->length;
  Triangle *triangle = call->gradient ? squares->triangle : NULL;
  size_t block_rows =
      triangle && triangle->block_rows < MOST_BLOCK_ROWS ? triangle->block_rows : MOST_BLOCK_ROWS;
  if (triangle) {
    gad_triangle_clear(triangle);
  }
  memset(squares->gradient, 0, length * sizeof(double));
  *value = 0;
  for (size_t first = 0; first < problem->residual_count; first += block_rows) {
    size_t rows =
        problem->residual_count - first < block_rows ? problem->residual_count - first : block_rows;
    const double *pulls = sum_block(squares, first, rows, value);
    if (call->gradient || squares->chord) {
      add_to_gradient(squares, first, rows, pulls);
    }
    if (triangle) {
      fold_block(squares, first, rows, pulls);
    }
  }
  if (call->gradient) {
    hand_out_gradient(squares, call);
  } else if (squares->chord) {
    gad_upload_doubles(squares->vectors, length, squares->chord, squares->gradient);
  }
  return 0;
}

void gad_squares_blame(const Squares *squares, char *text, size_t size) {
  size_t length = squares->problem->length;
  for (size_t row = 0; row < squares->problem->residual_count; row++) {
    if (!isfinite(squares->residuals[row])) {
      snprintf(text, size, "; residual %zu, from 0, is %g", row, squares->residuals[row]);
      return;
    }
  }
  for (size_t entry = 0; entry < squares->problem->residual_count * length; entry++) {
    if (!isfinite(squares->jacobian[entry])) {
      char name[48];
      gad_problem_name(squares->problem, entry % length, name, sizeof name);
      snprintf(text, size, "; residual %zu, from 0, has no finite slope in %s", entry / length,
               name);
      return;
    }
  }
}
