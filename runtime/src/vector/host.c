// The host as a device: kernels as SIMD loops, and dense algebra through BLAS and LAPACK.
#include <cblas.h>
#include <lapacke.h>
#include <stdlib.h>

#include "vector/device.h"

static void *host_allocate(gad_device *device, size_t size) {
  (void)device;
  return calloc(1, size);
}

static void host_release(gad_device *device, void *memory) {
  (void)device;
  free(memory);
}

static void host_copy(gad_device *device, void *target, const void *source, size_t size) {
  (void)device;
  memcpy(target, source, size);
}

static void host_zero(gad_device *device, void *target, size_t size) {
  (void)device;
  memset(target, 0, size);
}

// Independent partial sums let the compiler vectorise a loop without reordering it, so results do
// not depend on alignment or on the instruction set.
enum { LANES = 8 };

#define DEFINE_LOOP(name, function, sums, single)                                                  \
  static Totals name(const Operands *given, size_t length) {                                       \
    const Operands operands = *given;                                                              \
    double partial[4][LANES] = {{0}};                                                              \
    Totals totals = {{0}, 0};                                                                      \
    uint64_t hash = 0;                                                                             \
    size_t start = 0;                                                                              \
    for (; start + LANES <= length; start += LANES) {                                              \
      INDEPENDENT for (size_t lane = 0; lane < LANES; lane++) {                                    \
        Totals one = function((Lane){&operands, start + lane, single});                            \
        for (int which = 0; which < (sums); which++) {                                             \
          partial[which][lane] += one.sum[which];                                                  \
        }                                                                                          \
        hash += one.hash;                                                                          \
      }                                                                                            \
    }                                                                                              \
    for (; start < length; start++) {                                                              \
      Totals one = function((Lane){&operands, start, single});                                     \
      for (int which = 0; which < (sums); which++) {                                               \
        totals.sum[which] += one.sum[which];                                                       \
      }                                                                                            \
      hash += one.hash;                                                                            \
    }                                                                                              \
    for (int which = 0; which < (sums); which++) {                                                 \
      for (size_t lane = 0; lane < LANES; lane++) {                                                \
        totals.sum[which] += partial[which][lane];                                                 \
      }                                                                                            \
    }                                                                                              \
    totals.hash = hash;                                                                            \
    return totals;                                                                                 \
  }

// Operands overlap exactly or not at all, which GCC cannot see for itself.
#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT _Pragma("GCC ivdep")
#else
#define INDEPENDENT
#endif

#define DEFINE_LOOPS(name, function, sums)                                                         \
  DEFINE_LOOP(function##_double, function, sums, false)                                            \
  DEFINE_LOOP(function##_float, function, sums, true)
FOR_EACH_KERNEL(DEFINE_LOOPS)

static void host_map(gad_device *device, gad_precision precision, Kernel kernel,
                     const Operands *operands, size_t length, Totals *totals) {
#define LOOP_ENTRY(name, function, sums) [name] = {function##_double, function##_float},
  static Totals (*const loops[][2])(const Operands *, size_t) = {FOR_EACH_KERNEL(LOOP_ENTRY)};
  (void)device;
  Totals result = loops[kernel][precision](operands, length);
  if (totals) {
    *totals = result;
  }
}

static enum CBLAS_TRANSPOSE transposition(bool transposed) {
  return transposed ? CblasTrans : CblasNoTrans;
}

// One row times a matrix. GEMM would pack the whole matrix first, doubling the memory traffic.
static void multiply_row(gad_precision precision, Matrix result, double scale, Matrix row,
                         Matrix matrix, double keep) {
  int stored_rows = (int)(matrix.transposed ? matrix.columns : matrix.rows);
  int stored_columns = (int)(matrix.transposed ? matrix.rows : matrix.columns);
  int increment = row.transposed ? (int)row.stride : 1;
  if (keep == 0) {
    // Some BLAS versions scale the old contents by zero, which keeps a NaN.
    memset(result.data, 0,
           result.columns * (precision == GAD_FLOAT ? sizeof(float) : sizeof(double)));
  }
  if (precision == GAD_FLOAT) {
    cblas_sgemv(CblasRowMajor, transposition(!matrix.transposed), stored_rows, stored_columns,
                (float)scale, matrix.data, (int)matrix.stride, row.data, increment, (float)keep,
                result.data, 1);
  } else {
    cblas_dgemv(CblasRowMajor, transposition(!matrix.transposed), stored_rows, stored_columns,
                scale, matrix.data, (int)matrix.stride, row.data, increment, keep, result.data, 1);
  }
}

static void host_multiply(gad_device *device, gad_precision precision, Matrix result, double scale,
                          Matrix left, Matrix right, double keep) {
  (void)device;
  if (result.rows == 1) {
    multiply_row(precision, result, scale, left, right, keep);
  } else if (precision == GAD_FLOAT) {
    cblas_sgemm(CblasRowMajor, transposition(left.transposed), transposition(right.transposed),
                (int)result.rows, (int)result.columns, (int)left.columns, (float)scale, left.data,
                (int)left.stride, right.data, (int)right.stride, (float)keep, result.data,
                (int)result.stride);
  } else {
    cblas_dgemm(CblasRowMajor, transposition(left.transposed), transposition(right.transposed),
                (int)result.rows, (int)result.columns, (int)left.columns, scale, left.data,
                (int)left.stride, right.data, (int)right.stride, keep, result.data,
                (int)result.stride);
  }
}

static size_t host_divide_scratch(gad_device *device, gad_precision precision, size_t order) {
  (void)device;
  (void)precision;
  return order * sizeof(lapack_int);
}

// Read as column-major, X A = B is A'X' = B', which LAPACK solves with no copy or allocation.
static void host_divide(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
                        void *scratch) {
  (void)device;
  lapack_int order = (lapack_int)divisor.rows;
  lapack_int stride = (lapack_int)divisor.stride;
  if (precision == GAD_FLOAT) {
    LAPACKE_sgetrf_work(LAPACK_COL_MAJOR, order, order, divisor.data, stride, scratch);
    LAPACKE_sgetrs_work(LAPACK_COL_MAJOR, 'N', order, (lapack_int)rows.rows, divisor.data, stride,
                        scratch, rows.data, (lapack_int)rows.stride);
  } else {
    LAPACKE_dgetrf_work(LAPACK_COL_MAJOR, order, order, divisor.data, stride, scratch);
    LAPACKE_dgetrs_work(LAPACK_COL_MAJOR, 'N', order, (lapack_int)rows.rows, divisor.data, stride,
                        scratch, rows.data, (lapack_int)rows.stride);
  }
}

static bool host_divide_definite(gad_device *device, gad_precision precision, Matrix rows,
                                 Matrix divisor, void *scratch) {
  (void)device;
  (void)scratch;
  lapack_int order = (lapack_int)divisor.rows;
  lapack_int stride = (lapack_int)divisor.stride;
  if (precision == GAD_FLOAT) {
    return LAPACKE_sposv_work(LAPACK_COL_MAJOR, 'L', order, (lapack_int)rows.rows, divisor.data,
                              stride, rows.data, (lapack_int)rows.stride) == 0;
  }
  return LAPACKE_dposv_work(LAPACK_COL_MAJOR, 'L', order, (lapack_int)rows.rows, divisor.data,
                            stride, rows.data, (lapack_int)rows.stride) == 0;
}

// Gathers the selected columns a cacheful at a time, so that memory is read once.
static void host_masked_gram(gad_device *device, gad_precision precision, double *gram, Matrix rows,
                             const void *mask) {
  (void)device;
  enum { BUFFER_LENGTH = 4096 };
  double buffer[BUFFER_LENGTH];
  Lane lane = {.single = precision == GAD_FLOAT};
  size_t order = rows.rows;
  size_t gathered = 0;
  memset(gram, 0, order * order * sizeof *gram);
  for (size_t column = 0; column < rows.columns; column++) {
    if (load_at(lane, mask, column) != 0) {
      for (size_t row = 0; row < order; row++) {
        buffer[gathered * order + row] = load_at(lane, rows.data, row * rows.stride + column);
      }
      gathered++;
    }
    if (gathered > 0 && ((gathered + 1) * order > BUFFER_LENGTH || column + 1 == rows.columns)) {
      cblas_dgemm(CblasRowMajor, CblasTrans, CblasNoTrans, (int)order, (int)order, (int)gathered, 1,
                  buffer, (int)order, buffer, (int)order, 1, gram, (int)order);
      gathered = 0;
    }
  }
}

gad_device gad_host_device(void) {
  return (gad_device){
      .allocate = host_allocate,
      .release = host_release,
      .upload = host_copy,
      .download = host_copy,
      .copy = host_copy,
      .zero = host_zero,
      .map = host_map,
      .multiply = host_multiply,
      .divide_scratch = host_divide_scratch,
      .divide = host_divide,
      .divide_definite = host_divide_definite,
      .masked_gram = host_masked_gram,
  };
}
