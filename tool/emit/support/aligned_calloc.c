#include <string.h>

static inline void *gad_aligned_calloc(size_t bytes, size_t alignment) {
  void *block = gad_aligned_malloc(bytes, alignment);
  return block ? memset(block, 0, bytes) : NULL;
}
