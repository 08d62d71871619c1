#include <stdint.h>

static inline void *gad_aligned(char *block, uintptr_t alignment) {
  return block + (-(uintptr_t)block & (alignment - 1));
}
