#include <errno.h>
#include <stdint.h>

static inline void gad_require_apart(gad_context *context, const void *a, int64_t a_bytes,
                                     const void *b, int64_t b_bytes, const char *message) {
  if (a && b && !gad_apart(a, a_bytes, b, b_bytes)) {
    gad_fail(context, EINVAL, message);
  }
}
