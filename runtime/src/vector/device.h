// The table of operations through which an optimizer touches its vectors. The host and CUDA each
// fill one in; no other code reads or writes an element.
#ifndef GAD_VECTOR_DEVICE_H
#define GAD_VECTOR_DEVICE_H

#include <gad/base.h>

#include "vector/kernels.h"

// A row-major view. `rows` and `columns` describe it as it is used, so after any transposition.
typedef struct Matrix {
  void *data;
  size_t rows;
  size_t columns;
  size_t stride;
  bool transposed;
} Matrix;

// Pointers are to the device's memory unless named `host`. Operations run in order, and only
// `download` need wait for them. The first failure is kept in `error`.
struct gad_device {
  void *stream;
  gad_error error;

  // Zeroed; null when out of memory.
  void *(*allocate)(gad_device *device, size_t size);
  void (*release)(gad_device *device, void *memory);
  void (*upload)(gad_device *device, void *target, const void *host, size_t size);
  void (*download)(gad_device *device, void *host, const void *source, size_t size);
  void (*copy)(gad_device *device, void *target, const void *source, size_t size);
  void (*zero)(gad_device *device, void *target, size_t size);

  // `totals` may be null.
  void (*map)(gad_device *device, gad_precision precision, Kernel kernel, const Operands *operands,
              size_t length, Totals *totals);
  // result = scale left right + keep result. With `keep` zero, `result` is not read.
  void (*multiply)(gad_device *device, gad_precision precision, Matrix result, double scale,
                   Matrix left, Matrix right, double keep);
  // The size of the scratch that either division needs.
  size_t (*divide_scratch)(gad_device *device, gad_precision precision, size_t order);
  // rows = rows divisor^-1, destroying `divisor`. A singular one gives non-finite numbers.
  void (*divide)(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
                 void *scratch);
  // The same by Cholesky's method. It waits, and returns whether `divisor` was positive definite.
  bool (*divide_definite)(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
                          void *scratch);
  // gram = rows diag(mask) rows^T, always in double. The mask is zeros and ones.
  void (*masked_gram)(gad_device *device, gad_precision precision, double *gram, Matrix rows,
                      const void *mask);
};

gad_device gad_host_device(void);

#endif
