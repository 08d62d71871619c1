// Finds data races on device memory in the emulation, where threads never really overlap.
//
// Code built with -fsanitize=thread reports each access to these functions, which are linked in
// place of that sanitizer's library.
#include <cuda_runtime.h>
#include <stdio.h>
#include <stdlib.h>

#include <unordered_map>

using gad_emulation::progress;

namespace {

struct Access {
  bool has_happened, is_atomic;
  unsigned block, thread;
  long barriers;
};

// Of each kind: the latest access, and the latest by another thread than that one's.
struct History {
  Access reads[2], writes[2];
};

bool is_same_thread(const Access &a, const Access &b) {
  return a.block == b.block && a.thread == b.thread;
}

void check(const Access (&earlier)[2], const Access &now) {
  for (const Access &other : earlier) {
    bool is_ordered = other.block == now.block && other.barriers != now.barriers;
    if (other.has_happened && !is_same_thread(other, now) && !is_ordered &&
        !(other.is_atomic && now.is_atomic)) {
      printf("FAILED: a race between thread %u of block %u and thread %u of block %u\n",
             other.thread, other.block, now.thread, now.block);
      fflush(stdout);
      _Exit(1);
    }
  }
}

void note(const void *address, bool writes) {
  // The library code below may be the instrumented copy.
  static bool is_busy;
  if (!progress.is_in_kernel || is_busy) {
    return;
  }
  is_busy = true;
  static std::unordered_map<const void *, History> histories;
  static long kernel;
  if (gad_emulation::is_device_memory(address, 0)) {
    if (kernel != progress.kernels) {
      kernel = progress.kernels;
      histories.clear();
    }
    History &history = histories[address];
    Access now = {true, progress.is_in_atomic, blockIdx.x, threadIdx.x, progress.barriers};
    check(history.writes, now);
    if (writes) {
      check(history.reads, now);
    }
    Access(&latest)[2] = writes ? history.writes : history.reads;
    if (is_same_thread(latest[0], now)) {
      now.is_atomic &= latest[0].is_atomic || !latest[0].has_happened;
    } else {
      latest[1] = latest[0];
    }
    latest[0] = now;
  }
  is_busy = false;
}

} // namespace

#define HOOKS(suffix, ...)                                                                         \
  void __tsan_read##suffix(void *address, ##__VA_ARGS__) {                                         \
    note(address, false);                                                                          \
  }                                                                                                \
  void __tsan_write##suffix(void *address, ##__VA_ARGS__) {                                        \
    note(address, true);                                                                           \
  }

extern "C" {
HOOKS(1)
HOOKS(2)
HOOKS(4)
HOOKS(8)
HOOKS(16)
HOOKS(_range, long)
void __tsan_init() {}
void __tsan_func_entry(void *) {}
void __tsan_func_exit(void *) {}
void __tsan_vptr_update(void *, void *) {}
}
