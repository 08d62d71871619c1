// The state behind a CUDA gad_device, and the operations that fill in its table.
#ifndef GAD_GPU_CONTEXT_H
#define GAD_GPU_CONTEXT_H

#include <cublas_v2.h>
#include <cuda_runtime.h>
#include <cusolverDn.h>

#include "vector/device.h"

namespace gad {

// Grids are capped so that their partial sums fit a fixed buffer.
constexpr unsigned max_blocks = 1024;

struct Context {
  gad_device table;
  cudaStream_t stream;
  cublasHandle_t blas;
  cusolverDnHandle_t solver;
  Totals *partial_totals; // One per block.
};

inline Context &context_of(gad_device *device) {
  return *reinterpret_cast<Context *>(device);
}

inline bool has_failed(const gad_device *device) {
  return device->error.code != GAD_OK;
}

// Each keeps the device's first failure, and returns whether this call succeeded.
bool check(gad_device *device, const char *call, cudaError_t status);
bool check(gad_device *device, const char *call, cublasStatus_t status);
bool check(gad_device *device, const char *call, cusolverStatus_t status);

void map(gad_device *device, gad_precision precision, Kernel kernel, const Operands *operands,
         size_t length, Totals *totals);
void masked_gram(gad_device *device, gad_precision precision, double *gram, Matrix rows,
                 const void *mask);
void multiply(gad_device *device, gad_precision precision, Matrix result, double scale, Matrix left,
              Matrix right, double keep);
size_t divide_scratch(gad_device *device, gad_precision precision, size_t order);
bool divide_definite(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
                     void *scratch);
void divide(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
            void *scratch);

} // namespace gad

#endif
