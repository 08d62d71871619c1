// Running a grid. Each thread of a block is a coroutine, which gives way only when it must wait at
// a barrier or for its warp. So a thread runs as far ahead of the others as CUDA allows.
#include <ucontext.h>

#include <algorithm>
#include <memory>
#include <numeric>
#include <random>
#include <vector>

#include "internal.h"

constexpr size_t max_shared_size = size_t{48} << 10;
alignas(16) thread_local unsigned char dynamic_shared[max_shared_size];
dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace gad_emulation {
namespace {

// Enough for CUDA's limit on a thread's local memory. Untouched pages cost nothing.
constexpr size_t stack_size = size_t{640} << 10;
constexpr size_t max_block_size = 1024;

enum class State : uint8_t { ready, at_barrier, at_warp, finished, trapped };

struct Thread {
  ucontext_t context;
  std::unique_ptr<char[]> stack;
  uint64_t sent;
  uint64_t received;
  unsigned mask;
  unsigned source;
  unsigned ballot;
  State state;
};

Thread threads[max_block_size];
size_t thread_count;
size_t running;
ucontext_t scheduler;
const std::function<void()> *body;

void give_way(State state) {
  threads[running].state = state;
  swapcontext(&threads[running].context, &scheduler);
}

void run_thread() {
  (*body)();
  threads[running].state = State::finished;
}

dim3 position(size_t index, dim3 extent) {
  return {static_cast<unsigned>(index % extent.x),
          static_cast<unsigned>(index / extent.x % extent.y),
          static_cast<unsigned>(index / extent.x / extent.y)};
}

size_t volume(dim3 extent) {
  return size_t{extent.x} * extent.y * extent.z;
}

// Null for a lane that is outside the mask or the block, or that has returned.
Thread *participant(size_t index, unsigned lane) {
  size_t other = index - index % warpSize + lane;
  bool named = (threads[index].mask >> lane & 1) != 0;
  return named && other < thread_count && threads[other].state != State::finished ? &threads[other]
                                                                                  : nullptr;
}

// Completes the warp operation that thread `index` waits in, if all its lanes have arrived.
bool release_warp(size_t index) {
  unsigned ballot = 0;
  for (unsigned lane = 0; lane < warpSize; lane++) {
    const Thread *thread = participant(index, lane);
    if (thread && (thread->state != State::at_warp || thread->mask != threads[index].mask)) {
      return false;
    }
    ballot |= thread && thread->sent ? 1U << lane : 0;
  }
  for (unsigned lane = 0; lane < warpSize; lane++) {
    if (Thread *thread = participant(index, lane)) {
      // What comes from a missing lane is undefined, so it is made a NaN.
      const Thread *source = participant(index, thread->source);
      thread->received = source ? source->sent : UINT64_MAX;
      thread->ballot = ballot;
      thread->state = State::ready;
    }
  }
  return threads[index].state == State::ready;
}

// Returns whether any thread can go on.
bool release_waiting() {
  bool released = false;
  bool stuck = false;
  for (size_t index = 0; index < thread_count; index++) {
    if (threads[index].state == State::at_warp) {
      (release_warp(index) ? released : stuck) = true;
    }
  }
  if (released || stuck) {
    return released;
  }
  progress.barriers++;
  for (size_t index = 0; index < thread_count; index++) {
    if (threads[index].state == State::at_barrier) {
      threads[index].state = State::ready;
      released = true;
    }
  }
  return released;
}

std::vector<size_t> choose_order(size_t count) {
  static unsigned seed;
  static std::minstd_rand generator;
  std::vector<size_t> order(count);
  std::iota(order.begin(), order.end(), 0);
  if (std::exchange(seed, settings.shuffle_seed) != settings.shuffle_seed) {
    generator.seed(seed);
  }
  if (seed != 0) {
    std::shuffle(order.begin(), order.end(), generator);
  }
  return order;
}

void prepare(Thread &thread) {
  if (!thread.stack) {
    thread.stack.reset(new char[stack_size]);
    getcontext(&thread.context);
  }
  thread.context.uc_stack = {};
  thread.context.uc_stack.ss_sp = thread.stack.get();
  thread.context.uc_stack.ss_size = stack_size;
  thread.context.uc_link = &scheduler;
  thread.state = State::ready;
  makecontext(&thread.context, run_thread, 0);
}

// Returns false on deadlock, or after a trap.
bool run_block() {
  std::for_each(threads, threads + thread_count, prepare);
  do {
    for (size_t index : choose_order(thread_count)) {
      if (threads[index].state == State::ready) {
        running = index;
        threadIdx = position(index, blockDim);
        progress.is_in_kernel = true;
        swapcontext(&scheduler, &threads[index].context);
        progress.is_in_kernel = false;
      }
    }
  } while (release_waiting());
  return std::all_of(threads, threads + thread_count,
                     [](const Thread &thread) { return thread.state == State::finished; });
}

} // namespace

cudaError_t launch(dim3 grid, dim3 block, size_t shared_size, bool arguments_valid,
                   std::function<void()> thread) {
  if (volume(grid) == 0 || grid.x > INT32_MAX || grid.y > 65535 || grid.z > 65535 ||
      volume(block) == 0 || volume(block) > max_block_size || shared_size > max_shared_size) {
    return report(cudaErrorInvalidConfiguration);
  }
  if (!arguments_valid) {
    return report(cudaErrorIllegalAddress);
  }
  counters.launches++;
  return enqueue([=, thread = std::move(thread)] {
    progress.kernels++;
    gridDim = grid;
    blockDim = block;
    thread_count = volume(block);
    body = &thread;
    for (size_t index : choose_order(volume(grid))) {
      blockIdx = position(index, grid);
      memset(dynamic_shared, 0xff, shared_size);
      if (!run_block()) {
        return cudaErrorLaunchFailure;
      }
    }
    return cudaSuccess;
  });
}

unsigned lane() {
  return static_cast<unsigned>(running % warpSize);
}

uint64_t exchange(unsigned mask, uint64_t value, unsigned source) {
  Thread &thread = threads[running];
  thread.mask = mask;
  thread.sent = value;
  thread.source = source;
  give_way(State::at_warp);
  return thread.received;
}

} // namespace gad_emulation

using namespace gad_emulation;

void __trap() {
  give_way(State::trapped);
}

void __syncthreads() {
  give_way(State::at_barrier);
}

unsigned __ballot_sync(unsigned mask, int predicate) {
  exchange(mask, predicate != 0, lane());
  return threads[running].ballot;
}
