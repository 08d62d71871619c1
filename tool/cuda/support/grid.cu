namespace {

__device__ inline long gad_thread() {
  return (long)blockIdx.x * gad_block_size + threadIdx.x;
}

__device__ inline long gad_threads() {
  return (long)gridDim.x * gad_block_size;
}

__device__ inline int gad_lane() {
  return (int)threadIdx.x % gad_warp_size;
}

/* How many lanes of this warp have an iteration in this round. They are its first lanes. */
__device__ inline int gad_lanes(long iteration, long count) {
  long left = count - (iteration - gad_lane());
  return left < gad_warp_size ? (int)left : gad_warp_size;
}

struct gad_sum {
  template <typename T> __device__ static T of(T a, T b) {
    return (T)(a + b);
  }
};

struct gad_fmax {
  template <typename T> __device__ static T of(T a, T b) {
    return fmax(a, b);
  }
};

struct gad_fmin {
  template <typename T> __device__ static T of(T a, T b) {
    return fmin(a, b);
  }
};

/* A candidate for a minimum or maximum. `found` counts iterations from 1; 0 means the start. */
template <typename T> struct gad_best {
  T value;
  long found;
  int holder;
};

/* Picks the candidate that a serial loop would have kept. */
template <bool wants_greater, bool keeps_first> struct gad_better {
  template <typename T> __device__ static gad_best<T> of(gad_best<T> a, gad_best<T> b) {
    bool is_tied = a.value == b.value;
    bool b_wins =
        is_tied ? (b.found < a.found) == keeps_first : (b.value > a.value) == wants_greater;
    return b.found && (!a.found || b_wins) ? b : a;
  }
};

template <typename T> __device__ T gad_from_above(unsigned mask, T value, int distance) {
  return (T)__shfl_down_sync(mask, value, distance);
}

template <typename T>
__device__ gad_best<T> gad_from_above(unsigned mask, gad_best<T> best, int distance) {
  return {gad_from_above(mask, best.value, distance), gad_from_above(mask, best.found, distance),
          gad_from_above(mask, best.holder, distance)};
}

/* Combines the first `lanes` lanes, which must all call it. Lane 0 gets the answer. */
template <typename Operation, typename T> __device__ T gad_over_warp(T value, int lanes) {
  unsigned mask = 0xffffffffU >> (gad_warp_size - lanes);
  for (int distance = gad_warp_size / 2; distance > 0; distance /= 2) {
    T other = gad_from_above(mask, value, distance);
    value = gad_lane() + distance < lanes ? Operation::of(value, other) : value;
  }
  return value;
}

/* Every thread of the block must call it, and each gets the answer. */
template <typename Operation, typename T> __device__ T gad_over_block(T value) {
  __shared__ T parts[gad_block_warps];
  __syncthreads(); /* An earlier call may still be reading the parts. */
  value = gad_over_warp<Operation>(value, gad_warp_size);
  if (gad_lane() == 0) {
    parts[threadIdx.x / gad_warp_size] = value;
  }
  __syncthreads();
  value = parts[0];
  for (int warp = 1; warp < gad_block_warps; warp++) {
    value = Operation::of(value, parts[warp]);
  }
  return value;
}

template <typename Operation, typename T>
__device__ void gad_leave_part(T *parts, typename gad_given<T>::type value) {
  value = gad_over_block<Operation>(value);
  if (threadIdx.x == 0) {
    parts[blockIdx.x] = value;
  }
}

/* One block combines what the blocks of a grid left. `neutral` changes no answer. */
template <typename Operation, typename T>
__device__ T gad_join_parts(const T *parts, int blocks, typename gad_given<T>::type neutral) {
  for (int block = (int)threadIdx.x; block < blocks; block += gad_block_size) {
    neutral = Operation::of(neutral, parts[block]);
  }
  return gad_over_block<Operation>(neutral);
}

template <typename Better, typename T> __device__ bool gad_wins_block(T value, long found) {
  return gad_over_block<Better>(gad_best<T>{value, found, (int)threadIdx.x}).holder ==
         (int)threadIdx.x;
}

template <typename Better, typename T>
__device__ int gad_winning_block(const T *values, const long *found, int blocks) {
  gad_best<T> best = {values[0], 0, 0};
  for (int block = (int)threadIdx.x; block < blocks; block += gad_block_size) {
    best = Better::of(best, gad_best<T>{values[block], found[block], block});
  }
  return gad_over_block<Better>(best).holder;
}

/* Where all lanes add to one address, each warp has a slot of its own for that address. */
template <typename T>
__device__ void gad_add_by_warp(T *slots, long at, typename gad_given<T>::type value, int lanes) {
  value = gad_over_warp<gad_sum>(value, lanes);
  if (gad_lane() == 0) {
    slots[(at * gad_threads() + gad_thread()) / gad_warp_size] += value;
  }
}

/* Adds the slots of `blocks` blocks to their targets. An address always falls to the same warp,
 * so targets may overlap. One that nothing was added to is not touched, since it may not exist. */
template <typename T>
__device__ void gad_empty_slots(T *targets, const T *slots, long count, int blocks) {
  long owners = gad_threads() / gad_warp_size;
  long warps = (long)blocks * gad_block_warps;
  long skew = (long)((uintptr_t)targets / sizeof(T) % owners);
  for (long at = (gad_thread() / gad_warp_size + owners - skew) % owners; at < count;
       at += owners) {
    T sum = 0;
    for (long warp = gad_lane(); warp < warps; warp += gad_warp_size) {
      sum += slots[at * warps + warp];
    }
    sum = gad_over_warp<gad_sum>(sum, gad_warp_size);
    if (gad_lane() == 0 && sum != 0) {
      targets[at] += sum;
    }
  }
}

template <typename T> __device__ void gad_scatter(T *address, typename gad_given<T>::type value) {
  if constexpr (sizeof(T) == 8 && (T)0.5 == 0) {
    atomicAdd((unsigned long long *)address, (unsigned long long)value);
  } else {
    atomicAdd(address, value);
  }
}

} // namespace
