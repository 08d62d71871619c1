#include <stdint.h>

/* Notes that all from `low` up to `high` bytes past `root` is touched. */
static inline void gad_touch(gad_context *context, int number, const void *root, int64_t low,
                             int64_t high) {
  gad_range range = gad_range_moved((gad_range){low, high}, (uintptr_t)root);
  if (number < 0 || !root || !gad_range_is_in_doubt(&context->spans[number], range)) {
    return;
  }
  gad_span *span = &context->spans[number];
  if (range.low > span->latest.high || range.high < span->latest.low) {
    gad_list_latest(context, span);
  }
  gad_range_add(&span->latest, range);
}
