#include <stdint.h>
// silence: -Wuse-after-free

/* Notes that a span is touched somewhere from `low` up to `high` bytes past `root`. */
static inline void gad_widen(gad_context *context, int span, const void *root, int64_t low,
                             int64_t high) {
  if (span >= 0 && root && low < high) {
    gad_range_add(&context->spans[span].hull,
                  gad_range_moved((gad_range){low, high}, (uintptr_t)root));
  }
}
