#include <stdint.h>
#include <string.h>

static inline void *gad_local_zeroed(gad_context *context, int64_t count, size_t size) {
  return memset(gad_local(context, count, size), 0, count > 0 ? (size_t)count * size : 0);
}
