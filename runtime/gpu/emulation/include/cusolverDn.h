// The part of cuSOLVER that libgad uses, through the host's LAPACK.
#ifndef GAD_EMULATION_CUSOLVERDN_H
#define GAD_EMULATION_CUSOLVERDN_H

#include "cublas_v2.h"

enum cusolverStatus_t {
  CUSOLVER_STATUS_SUCCESS = 0,
  CUSOLVER_STATUS_INVALID_VALUE = 3,
  CUSOLVER_STATUS_EXECUTION_FAILED = 6,
};
typedef struct cusolverDnContext *cusolverDnHandle_t;

cusolverStatus_t cusolverDnCreate(cusolverDnHandle_t *handle);
cusolverStatus_t cusolverDnDestroy(cusolverDnHandle_t handle);
cusolverStatus_t cusolverDnSetStream(cusolverDnHandle_t handle, cudaStream_t stream);

namespace gad_emulation {
template <typename Real>
cusolverStatus_t getrf_work_length(cusolverDnHandle_t handle, int rows, int columns, Real *matrix,
                                   int stride, int *length);
template <typename Real>
cusolverStatus_t getrf(cusolverDnHandle_t handle, int rows, int columns, Real *matrix, int stride,
                       Real *work, int *pivots, int *status);
template <typename Real>
cusolverStatus_t getrs(cusolverDnHandle_t handle, cublasOperation_t operation, int order, int count,
                       const Real *factors, int stride, const int *pivots, Real *right,
                       int right_stride, int *status);
template <typename Real>
cusolverStatus_t potrf_work_length(cusolverDnHandle_t handle, cublasFillMode_t triangle, int order,
                                   Real *matrix, int stride, int *length);
template <typename Real>
cusolverStatus_t potrf(cusolverDnHandle_t handle, cublasFillMode_t triangle, int order,
                       Real *matrix, int stride, Real *work, int work_length, int *status);
template <typename Real>
cusolverStatus_t potrs(cusolverDnHandle_t handle, cublasFillMode_t triangle, int order, int count,
                       const Real *factor, int stride, Real *right, int right_stride, int *status);
} // namespace gad_emulation

inline constexpr auto cusolverDnSgetrf_bufferSize = gad_emulation::getrf_work_length<float>;
inline constexpr auto cusolverDnDgetrf_bufferSize = gad_emulation::getrf_work_length<double>;
inline constexpr auto cusolverDnSgetrf = gad_emulation::getrf<float>;
inline constexpr auto cusolverDnDgetrf = gad_emulation::getrf<double>;
inline constexpr auto cusolverDnSgetrs = gad_emulation::getrs<float>;
inline constexpr auto cusolverDnDgetrs = gad_emulation::getrs<double>;
inline constexpr auto cusolverDnSpotrf_bufferSize = gad_emulation::potrf_work_length<float>;
inline constexpr auto cusolverDnDpotrf_bufferSize = gad_emulation::potrf_work_length<double>;
inline constexpr auto cusolverDnSpotrf = gad_emulation::potrf<float>;
inline constexpr auto cusolverDnDpotrf = gad_emulation::potrf<double>;
inline constexpr auto cusolverDnSpotrs = gad_emulation::potrs<float>;
inline constexpr auto cusolverDnDpotrs = gad_emulation::potrs<double>;

#endif
