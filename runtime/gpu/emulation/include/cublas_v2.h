// The part of cuBLAS that libgad uses, through the host's BLAS.
#ifndef GAD_EMULATION_CUBLAS_V2_H
#define GAD_EMULATION_CUBLAS_V2_H

#include "cuda_runtime.h"

enum cublasStatus_t {
  CUBLAS_STATUS_SUCCESS = 0,
  CUBLAS_STATUS_INVALID_VALUE = 7,
  CUBLAS_STATUS_EXECUTION_FAILED = 13,
};
enum cublasFillMode_t { CUBLAS_FILL_MODE_LOWER = 0, CUBLAS_FILL_MODE_UPPER = 1 };
enum cublasOperation_t { CUBLAS_OP_N, CUBLAS_OP_T };
typedef struct cublasContext *cublasHandle_t;

cublasStatus_t cublasCreate(cublasHandle_t *handle);
cublasStatus_t cublasDestroy(cublasHandle_t handle);
cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t stream);
const char *cublasGetStatusString(cublasStatus_t status);

namespace gad_emulation {
template <typename Real>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t left_operation,
                    cublasOperation_t right_operation, int rows, int columns, int depth,
                    const Real *scale, const Real *left, int left_stride, const Real *right,
                    int right_stride, const Real *keep, Real *result, int result_stride);
} // namespace gad_emulation

inline constexpr auto cublasSgemm = gad_emulation::gemm<float>;
inline constexpr auto cublasDgemm = gad_emulation::gemm<double>;

#endif
