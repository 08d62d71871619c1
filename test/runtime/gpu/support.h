// The C test support, for C++.
#ifndef TEST_RUNTIME_GPU_SUPPORT_H
#define TEST_RUNTIME_GPU_SUPPORT_H

#include <cuda_runtime.h>
#include <math.h>
#include <stdlib.h>

#include <algorithm>
#include <string>
#include <vector>

#include <gad/gad.h>

extern "C" {
#include "support/fixture.h"
#include "support/records.h"
}

#define assert_cuda(call) assert_int_equal(call, cudaSuccess)

template <typename Value> struct DeviceArray {
  Value *data = nullptr;
  size_t length;

  explicit DeviceArray(const std::vector<Value> &values) : length(values.size()) {
    assert_cuda(cudaMalloc(&data, length * sizeof(Value)));
    assert_cuda(cudaMemcpy(data, values.data(), length * sizeof(Value), cudaMemcpyHostToDevice));
  }
  DeviceArray(const DeviceArray &) = delete;
  ~DeviceArray() {
    cudaFree(data);
  }

  std::vector<Value> read() const {
    std::vector<Value> values(length);
    assert_cuda(cudaMemcpy(values.data(), data, length * sizeof(Value), cudaMemcpyDeviceToHost));
    return values;
  }
};

#endif
