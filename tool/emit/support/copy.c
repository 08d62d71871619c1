#include <string.h>

static inline void gad_copy(void *to, const void *from, size_t bytes) {
  if (bytes) {
    memmove(to, from, bytes);
  }
}
