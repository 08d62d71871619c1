#include <string.h>

static inline void gad_fill(void *to, int byte, size_t bytes) {
  if (bytes) {
    memset(to, byte, bytes);
  }
}
