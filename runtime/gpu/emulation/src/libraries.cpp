// cuBLAS and cuSOLVER calls, checked and then queued for the host's BLAS and LAPACK.
#include <cblas.h>
#include <cusolverDn.h>
#include <lapacke.h>

#include <algorithm>

#include "internal.h"

struct cublasContext {};
struct cusolverDnContext {};

cublasStatus_t cublasCreate(cublasHandle_t *handle) {
  *handle = new cublasContext;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy(cublasHandle_t handle) {
  delete handle;
  return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetStream(cublasHandle_t handle, cudaStream_t) {
  return handle ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INVALID_VALUE;
}

const char *cublasGetStatusString(cublasStatus_t status) {
  return status == CUBLAS_STATUS_SUCCESS         ? "no error"
         : status == CUBLAS_STATUS_INVALID_VALUE ? "invalid argument"
                                                 : "execution failed";
}

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle) {
  *handle = new cusolverDnContext;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle) {
  delete handle;
  return CUSOLVER_STATUS_SUCCESS;
}

cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t) {
  return handle ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

namespace gad_emulation {

// Whether a column-major matrix lies within one block of device memory.
template <typename Value>
static bool fits(const Value *matrix, int rows, int columns, int stride,
                 cublasOperation_t operation = CUBLAS_OP_N) {
  if (operation == CUBLAS_OP_T) {
    std::swap(rows, columns);
  }
  return rows > 0 && columns > 0 && stride >= rows &&
         is_device_memory(matrix, (static_cast<size_t>(columns - 1) * static_cast<size_t>(stride) +
                                   static_cast<size_t>(rows)) *
                                      sizeof(Value));
}

template <typename Real, typename Single, typename Double>
static auto choose(Single for_float, Double for_double) {
  if constexpr (std::is_same_v<Real, float>) {
    return for_float;
  } else {
    return for_double;
  }
}

template <typename Real>
cublasStatus_t gemm(cublasHandle_t handle, cublasOperation_t left_operation,
                    cublasOperation_t right_operation, int rows, int columns, int depth,
                    const Real *scale, const Real *left, int left_stride, const Real *right,
                    int right_stride, const Real *keep, Real *result, int result_stride) {
  if (!handle || !fits(left, rows, depth, left_stride, left_operation) ||
      !fits(right, depth, columns, right_stride, right_operation) ||
      !fits(result, rows, columns, result_stride)) {
    return CUBLAS_STATUS_INVALID_VALUE;
  }
  cudaError_t queued = enqueue([=, scale = *scale, keep = *keep] {
    choose<Real>(cblas_sgemm, cblas_dgemm)(
        CblasColMajor, left_operation == CUBLAS_OP_T ? CblasTrans : CblasNoTrans,
        right_operation == CUBLAS_OP_T ? CblasTrans : CblasNoTrans, rows, columns, depth, scale,
        left, left_stride, right, right_stride, keep, result, result_stride);
    return cudaSuccess;
  });
  return queued == cudaSuccess ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_EXECUTION_FAILED;
}

template <typename Real>
cusolverStatus_t getrf_work_length(cusolverDnHandle_t handle, int rows, int columns, Real *,
                                   int stride, int *length) {
  *length = std::max(rows, columns);
  return handle && stride >= rows ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_INVALID_VALUE;
}

template <typename Real>
cusolverStatus_t getrf(cusolverDnHandle_t handle, int rows, int columns, Real *matrix, int stride,
                       Real *work, int *pivots, int *status) {
  int work_length = std::max(rows, columns);
  if (!handle || !fits(matrix, rows, columns, stride) || !fits(work, 1, work_length, 1) ||
      !fits(pivots, 1, std::min(rows, columns), 1) || !fits(status, 1, 1, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  cudaError_t queued = enqueue([=] {
    *status = choose<Real>(LAPACKE_sgetrf_work, LAPACKE_dgetrf_work)(
        LAPACK_COL_MAJOR, rows, columns, matrix, stride, pivots);
    // LAPACK needs no work area, but the caller must not rely on what is in it.
    std::fill_n(work, work_length, NAN);
    return cudaSuccess;
  });
  return queued == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

template <typename Real>
cusolverStatus_t getrs(cusolverDnHandle_t handle, cublasOperation_t operation, int order, int count,
                       const Real *factors, int stride, const int *pivots, Real *right,
                       int right_stride, int *status) {
  if (!handle || !fits(factors, order, order, stride) || !fits(pivots, 1, order, 1) ||
      !fits(right, order, count, right_stride) || !fits(status, 1, 1, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  cudaError_t queued = enqueue([=] {
    *status = choose<Real>(LAPACKE_sgetrs_work, LAPACKE_dgetrs_work)(
        LAPACK_COL_MAJOR, operation == CUBLAS_OP_T ? 'T' : 'N', order, count, factors, stride,
        pivots, right, right_stride);
    return cudaSuccess;
  });
  return queued == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

template <typename Real>
cusolverStatus_t potrf_work_length(cusolverDnHandle_t handle, cublasFillMode_t, int order,
                                   Real *matrix, int stride, int *length) {
  return getrf_work_length(handle, order, order, matrix, stride, length);
}

template <typename Real>
cusolverStatus_t potrf(cusolverDnHandle_t handle, cublasFillMode_t triangle, int order,
                       Real *matrix, int stride, Real *work, int work_length, int *status) {
  if (!handle || !fits(matrix, order, order, stride) || work_length < order ||
      !fits(work, 1, work_length, 1) || !fits(status, 1, 1, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  cudaError_t queued = enqueue([=] {
    *status = choose<Real>(LAPACKE_spotrf_work, LAPACKE_dpotrf_work)(
        LAPACK_COL_MAJOR, triangle == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U', order, matrix, stride);
    std::fill_n(work, work_length, NAN);
    return cudaSuccess;
  });
  return queued == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

template <typename Real>
cusolverStatus_t potrs(cusolverDnHandle_t handle, cublasFillMode_t triangle, int order, int count,
                       const Real *factor, int stride, Real *right, int right_stride, int *status) {
  if (!handle || !fits(factor, order, order, stride) || !fits(right, order, count, right_stride) ||
      !fits(status, 1, 1, 1)) {
    return CUSOLVER_STATUS_INVALID_VALUE;
  }
  cudaError_t queued = enqueue([=] {
    *status = choose<Real>(LAPACKE_spotrs_work, LAPACKE_dpotrs_work)(
        LAPACK_COL_MAJOR, triangle == CUBLAS_FILL_MODE_LOWER ? 'L' : 'U', order, count, factor,
        stride, right, right_stride);
    return cudaSuccess;
  });
  return queued == cudaSuccess ? CUSOLVER_STATUS_SUCCESS : CUSOLVER_STATUS_EXECUTION_FAILED;
}

// NOLINTBEGIN(bugprone-macro-parentheses): a type name cannot be parenthesised.
#define INSTANTIATE(Real)                                                                          \
  template cublasStatus_t gemm(cublasHandle_t, cublasOperation_t, cublasOperation_t, int, int,     \
                               int, const Real *, const Real *, int, const Real *, int,            \
                               const Real *, Real *, int);                                         \
  template cusolverStatus_t getrf_work_length(cusolverDnHandle_t, int, int, Real *, int, int *);   \
  template cusolverStatus_t getrf(cusolverDnHandle_t, int, int, Real *, int, Real *, int *,        \
                                  int *);                                                          \
  template cusolverStatus_t getrs(cusolverDnHandle_t, cublasOperation_t, int, int, const Real *,   \
                                  int, const int *, Real *, int, int *);                           \
  template cusolverStatus_t potrf_work_length(cusolverDnHandle_t, cublasFillMode_t, int, Real *,   \
                                              int, int *);                                         \
  template cusolverStatus_t potrf(cusolverDnHandle_t, cublasFillMode_t, int, Real *, int, Real *,  \
                                  int, int *);                                                     \
  template cusolverStatus_t potrs(cusolverDnHandle_t, cublasFillMode_t, int, int, const Real *,    \
                                  int, Real *, int, int *);
// NOLINTEND(bugprone-macro-parentheses)
INSTANTIATE(float)
INSTANTIATE(double)

} // namespace gad_emulation
