namespace {

/* A kernel cannot return an error, so this ends it as a failed assert would. */
__device__ inline void gad_stop(const char *message) {
  printf("gadc: %s\n", message);
  __trap();
}

__device__ inline void gad_fill(void *to, int byte, size_t bytes) {
  memset(to, byte, bytes);
}

__device__ inline void gad_move(void *to, const void *from, size_t bytes) {
  bool rises = (uintptr_t)to < (uintptr_t)from;
  for (size_t step = 0; step < bytes; step++) {
    size_t at = rises ? step : bytes - 1 - step;
    ((char *)to)[at] = ((const char *)from)[at];
  }
}

/* Memory whose size the host cannot know comes from the device's own heap. */
__device__ inline gad_memory gad_allocate(long count, size_t size, bool is_zeroed) {
  size_t bytes = gad_bytes(count, size);
  void *memory = bytes > SIZE_MAX / 2 ? nullptr : malloc(bytes);
  if (!memory) {
    gad_stop("the device's heap is full; raise cudaLimitMallocHeapSize");
  } else if (is_zeroed) {
    memset(memory, 0, bytes);
  }
  return {memory};
}

constexpr int gad_page_words = 4094;

struct gad_page {
  gad_page *below, *above;
  unsigned long long words[gad_page_words];
};

struct alignas(16) gad_link {
  gad_link *below;
};

/* What serial kernels hand on to each other. It starts as zeros. */
struct gad_heap {
  gad_page *page;
  int used;
  gad_link *scratch;
};

template <typename T> __device__ void gad_push(void *state, T value) {
  auto *heap = (gad_heap *)state;
  gad_page *page = heap->page;
  if (!page || heap->used == gad_page_words) {
    gad_page *above = page ? page->above : nullptr;
    if (!above) {
      above = gad_allocate(1, sizeof(gad_page), false);
      above->below = page;
      above->above = nullptr;
    }
    if (page) {
      page->above = above;
    }
    heap->page = above;
    heap->used = 0;
  }
  memcpy(&heap->page->words[heap->used++], &value, sizeof value);
}

template <typename T> __device__ T gad_pop(void *state) {
  auto *heap = (gad_heap *)state;
  if (heap->used == 0) {
    heap->page = heap->page->below;
    heap->used = gad_page_words;
  }
  T value;
  memcpy(&value, &heap->page->words[--heap->used], sizeof value);
  return value;
}

__device__ inline gad_memory gad_scratch(void *state, long count, size_t size, bool is_zeroed) {
  auto *heap = (gad_heap *)state;
  long links = (long)(gad_bytes(count, size) / sizeof(gad_link)) + 2;
  gad_link *link = gad_allocate(links, sizeof(gad_link), is_zeroed);
  link->below = heap->scratch;
  heap->scratch = link;
  return {link + 1};
}

__device__ inline void *gad_mark(void *state) {
  return ((gad_heap *)state)->scratch;
}

__device__ inline void gad_release(void *state, const void *mark) {
  auto *heap = (gad_heap *)state;
  while (heap->scratch != mark) {
    gad_link *link = heap->scratch;
    heap->scratch = link->below;
    free(link);
  }
}

__device__ inline void gad_free_heap(void *state) {
  gad_release(state, nullptr);
  gad_page *page = ((gad_heap *)state)->page;
  while (page && page->above) {
    page = page->above;
  }
  while (page) {
    gad_page *below = page->below;
    free(page);
    page = below;
  }
}

} // namespace
