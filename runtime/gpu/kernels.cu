// The shared elementwise kernels as grid-stride loops.
//
// Sums go by warp, then by block, then over blocks, always in the same order, so a run repeats bit
// for bit.
#include "context.h"

namespace gad {
namespace {

constexpr unsigned warp_width = 32;
constexpr unsigned max_threads = 256;

// Only lane 0's result is the sum.
template <typename Value> __device__ Value sum_over_warp(Value value) {
  for (unsigned distance = warp_width / 2; distance > 0; distance /= 2) {
    value += __shfl_down_sync(0xffffffffU, value, distance);
  }
  return value;
}

// Only thread 0's result is the sum. The block must be whole warps.
template <typename Value> __device__ Value sum_over_block(Value value) {
  __shared__ Value by_warp[max_threads / warp_width];
  value = sum_over_warp(value);
  if (threadIdx.x % warp_width == 0) {
    by_warp[threadIdx.x / warp_width] = value;
  }
  __syncthreads();
  for (unsigned warp = 1; threadIdx.x == 0 && warp < blockDim.x / warp_width; warp++) {
    value += by_warp[warp];
  }
  __syncthreads(); // The next call writes `by_warp` again.
  return value;
}

// A kernel with no sums has a hash instead, if it has totals at all.
template <int sums> __device__ void accumulate(Totals &total, const Totals &term) {
  for (int which = 0; which < sums; which++) {
    total.sum[which] += term.sum[which];
  }
  total.hash += term.hash;
}

template <int sums> __device__ void store_block_total(Totals total, Totals *target) {
  for (int which = 0; which < sums; which++) {
    total.sum[which] = sum_over_block(total.sum[which]);
  }
  if (sums == 0) {
    total.hash = sum_over_block(static_cast<unsigned long long>(total.hash));
  }
  if (threadIdx.x == 0) {
    *target = total;
  }
}

template <typename Body, bool single>
__global__ void run_body(Operands operands, size_t length, Totals *block_totals) {
  Totals total = {{0, 0, 0, 0}, 0};
  size_t stride = static_cast<size_t>(gridDim.x) * blockDim.x;
  for (size_t index = static_cast<size_t>(blockIdx.x) * blockDim.x + threadIdx.x; index < length;
       index += stride) {
    accumulate<Body::sums>(total, Body::run(Lane{&operands, index, single}));
  }
  if (block_totals) {
    store_block_total<Body::sums>(total, block_totals + blockIdx.x);
  }
}

template <int sums>
__global__ void sum_blocks(const Totals *block_totals, unsigned count, Totals *result) {
  Totals total = {{0, 0, 0, 0}, 0};
  for (unsigned index = threadIdx.x; index < count; index += blockDim.x) {
    accumulate<sums>(total, block_totals[index]);
  }
  store_block_total<sums>(total, result);
}

// One block for each entry on or below the diagonal.
__global__ void find_masked_gram(double *gram, Matrix rows, const void *mask, bool single) {
  if (blockIdx.x > blockIdx.y) {
    return;
  }
  Lane lane = {nullptr, 0, single};
  double sum = 0;
  for (size_t column = threadIdx.x; column < rows.columns; column += blockDim.x) {
    if (load_at(lane, mask, column) != 0) {
      sum += load_at(lane, rows.data, blockIdx.x * rows.stride + column) *
             load_at(lane, rows.data, blockIdx.y * rows.stride + column);
    }
  }
  sum = sum_over_block(sum);
  if (threadIdx.x == 0) {
    gram[blockIdx.x * rows.rows + blockIdx.y] = gram[blockIdx.y * rows.rows + blockIdx.x] = sum;
  }
}

template <typename... Parameters>
void launch(gad_device *device, void (*kernel)(Parameters...), dim3 grid, unsigned threads,
            Parameters... values) {
  void *arguments[] = {&values...};
  if (!has_failed(device)) {
    check(device, "cudaLaunchKernel",
          cudaLaunchKernel(kernel, grid, dim3(threads), arguments, 0, context_of(device).stream));
  }
}

unsigned threads_for(size_t length) {
  return length >= max_threads ? max_threads
                               : static_cast<unsigned>(length / warp_width + 1) * warp_width;
}

template <typename Body>
void map_body(gad_device *device, gad_precision precision, const Operands &operands, size_t length,
              Totals *totals) {
  size_t needed = length / max_threads + 1;
  unsigned blocks = needed < max_blocks ? static_cast<unsigned>(needed) : max_blocks;
  Totals *block_totals = totals && blocks > 1 ? context_of(device).partial_totals : totals;
  launch(device, precision == GAD_FLOAT ? &run_body<Body, true> : &run_body<Body, false>,
         dim3(blocks), threads_for(length), operands, length, block_totals);
  if (block_totals != totals) {
    launch(device, &sum_blocks<Body::sums>, dim3(1), threads_for(blocks),
           static_cast<const Totals *>(block_totals), blocks, totals);
  }
}

#define DEFINE_BODY(name, function, sum_count)                                                     \
  struct function##_body {                                                                         \
    static constexpr int sums = sum_count;                                                         \
    static __device__ Totals run(Lane lane) {                                                      \
      return function(lane);                                                                       \
    }                                                                                              \
  };
FOR_EACH_KERNEL(DEFINE_BODY)

} // namespace

void map(gad_device *device, gad_precision precision, Kernel kernel, const Operands *operands,
         size_t length, Totals *totals) {
#define BODY_ENTRY(name, function, sum_count) map_body<function##_body>,
  static void (*const bodies[])(gad_device *, gad_precision, const Operands &, size_t,
                                Totals *) = {FOR_EACH_KERNEL(BODY_ENTRY)};
  bodies[kernel](device, precision, *operands, length, totals);
}

void masked_gram(gad_device *device, gad_precision precision, double *gram, Matrix rows,
                 const void *mask) {
  auto order = static_cast<unsigned>(rows.rows);
  launch(device, &find_masked_gram, dim3(order, order), threads_for(rows.columns), gram, rows, mask,
         precision == GAD_FLOAT);
}

} // namespace gad
