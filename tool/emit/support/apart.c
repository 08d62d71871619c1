#include <stdint.h>

static inline int gad_apart(const void *a, int64_t a_bytes, const void *b, int64_t b_bytes) {
  return a_bytes <= 0 || b_bytes <= 0 ||
         ((uintptr_t)b - (uintptr_t)a >= (uintptr_t)a_bytes &&
          (uintptr_t)a - (uintptr_t)b >= (uintptr_t)b_bytes);
}
