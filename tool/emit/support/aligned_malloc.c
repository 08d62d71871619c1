#include <stdlib.h>

/* C11 wants the size to be a multiple of the alignment. */
static inline void *gad_aligned_malloc(size_t bytes, size_t alignment) {
  size_t rounded = (bytes + alignment - 1) & ~(alignment - 1);
  return rounded < bytes ? NULL : aligned_alloc(alignment, rounded);
}
