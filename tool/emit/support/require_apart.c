#include <errno.h>

static inline void gad_require_apart(gad_context *context, const void *a, long a_bytes,
                                     const void *b, long b_bytes, const char *message) {
  if (a && b && !gad_apart(a, a_bytes, b, b_bytes)) {
    gad_fail(context, EINVAL, message);
  }
}
