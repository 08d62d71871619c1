// Dense algebra through cuBLAS and cuSOLVER. They are column-major, so they see every matrix
// transposed: a product is taken in the opposite order, and X A = B becomes A'X' = B'.
#include <algorithm>

#include "context.h"

namespace gad {
namespace {

template <typename Real> struct Library;

template <> struct Library<float> {
  static constexpr auto gemm = cublasSgemm;
  static constexpr auto work_length = cusolverDnSgetrf_bufferSize;
  static constexpr auto factor = cusolverDnSgetrf;
  static constexpr auto solve = cusolverDnSgetrs;
  static constexpr auto definite_work_length = cusolverDnSpotrf_bufferSize;
  static constexpr auto definite_factor = cusolverDnSpotrf;
  static constexpr auto definite_solve = cusolverDnSpotrs;
};

template <> struct Library<double> {
  static constexpr auto gemm = cublasDgemm;
  static constexpr auto work_length = cusolverDnDgetrf_bufferSize;
  static constexpr auto factor = cusolverDnDgetrf;
  static constexpr auto solve = cusolverDnDgetrs;
  static constexpr auto definite_work_length = cusolverDnDpotrf_bufferSize;
  static constexpr auto definite_factor = cusolverDnDpotrf;
  static constexpr auto definite_solve = cusolverDnDpotrs;
};

// Problems are limited to INT_MAX parameters.
int narrow(size_t size) {
  return static_cast<int>(size);
}

cublasOperation_t operation(Matrix matrix) {
  return matrix.transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
}

template <typename Real>
void multiply_as(gad_device *device, Matrix result, Real scale, Matrix left, Matrix right,
                 Real keep) {
  check(device, "cublas gemm",
        Library<Real>::gemm(context_of(device).blas, operation(right), operation(left),
                            narrow(result.columns), narrow(result.rows), narrow(left.columns),
                            &scale, static_cast<const Real *>(right.data), narrow(right.stride),
                            static_cast<const Real *>(left.data), narrow(left.stride), &keep,
                            static_cast<Real *>(result.data), narrow(result.stride)));
}

// The scratch holds the pivots and a status, and then, aligned, cuSOLVER's work area.
size_t work_offset(size_t order) {
  return ((order + 1) * sizeof(int) / 256 + 1) * 256;
}

template <typename Real> size_t divide_scratch_as(gad_device *device, size_t order) {
  int length = 0;
  check(device, "cusolverDn getrf_bufferSize",
        Library<Real>::work_length(context_of(device).solver, narrow(order), narrow(order), nullptr,
                                   narrow(order), &length));
  int definite_length = 0;
  check(device, "cusolverDn potrf_bufferSize",
        Library<Real>::definite_work_length(context_of(device).solver, CUBLAS_FILL_MODE_LOWER,
                                            narrow(order), nullptr, narrow(order),
                                            &definite_length));
  return work_offset(order) + static_cast<size_t>(std::max(length, definite_length)) * sizeof(Real);
}

// The status stays on the device: a singular divisor shows in the result, as it does on the host.
template <typename Real>
void divide_as(gad_device *device, Matrix rows, Matrix divisor, void *scratch) {
  cusolverDnHandle_t solver = context_of(device).solver;
  int order = narrow(divisor.rows);
  auto *factors = static_cast<Real *>(divisor.data);
  auto *pivots = static_cast<int *>(scratch);
  int *status = pivots + order;
  auto *work = reinterpret_cast<Real *>(static_cast<char *>(scratch) + work_offset(divisor.rows));
  if (check(device, "cusolverDn getrf",
            Library<Real>::factor(solver, order, order, factors, narrow(divisor.stride), work,
                                  pivots, status))) {
    check(device, "cusolverDn getrs",
          Library<Real>::solve(solver, CUBLAS_OP_N, order, narrow(rows.rows), factors,
                               narrow(divisor.stride), pivots, static_cast<Real *>(rows.data),
                               narrow(rows.stride), status));
  }
}

template <typename Real>
bool divide_definite_as(gad_device *device, Matrix rows, Matrix divisor, void *scratch) {
  cusolverDnHandle_t solver = context_of(device).solver;
  int order = narrow(divisor.rows);
  int stride = narrow(divisor.stride);
  auto *factors = static_cast<Real *>(divisor.data);
  auto *status = static_cast<int *>(scratch);
  auto *work = reinterpret_cast<Real *>(static_cast<char *>(scratch) + work_offset(divisor.rows));
  int length = 0;
  int failed_column = 1;
  if (check(device, "cusolverDn potrf_bufferSize",
            Library<Real>::definite_work_length(solver, CUBLAS_FILL_MODE_LOWER, order, factors,
                                                stride, &length)) &&
      check(device, "cusolverDn potrf",
            Library<Real>::definite_factor(solver, CUBLAS_FILL_MODE_LOWER, order, factors, stride,
                                           work, length, status))) {
    device->download(device, &failed_column, status, sizeof failed_column);
  }
  return failed_column == 0 &&
         check(device, "cusolverDn potrs",
               Library<Real>::definite_solve(
                   solver, CUBLAS_FILL_MODE_LOWER, order, narrow(rows.rows), factors, stride,
                   static_cast<Real *>(rows.data), narrow(rows.stride), status));
}

} // namespace

void multiply(gad_device *device, gad_precision precision, Matrix result, double scale, Matrix left,
              Matrix right, double keep) {
  if (has_failed(device)) {
    return;
  }
  if (precision == GAD_FLOAT) {
    multiply_as(device, result, static_cast<float>(scale), left, right, static_cast<float>(keep));
  } else {
    multiply_as(device, result, scale, left, right, keep);
  }
}

size_t divide_scratch(gad_device *device, gad_precision precision, size_t order) {
  return precision == GAD_FLOAT ? divide_scratch_as<float>(device, order)
                                : divide_scratch_as<double>(device, order);
}

void divide(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
            void *scratch) {
  if (!has_failed(device)) {
    (precision == GAD_FLOAT ? divide_as<float> : divide_as<double>)(device, rows, divisor, scratch);
  }
}

bool divide_definite(gad_device *device, gad_precision precision, Matrix rows, Matrix divisor,
                     void *scratch) {
  return !has_failed(device) &&
         (precision == GAD_FLOAT ? divide_definite_as<float>
                                 : divide_definite_as<double>)(device, rows, divisor, scratch);
}

} // namespace gad
