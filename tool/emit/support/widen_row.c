#include <stdint.h>
// silence: -Wuse-after-free

/* Like gad_widen, for a span of many rows. What lies between them is not touched. */
static inline void gad_widen_row(gad_context *context, int number, const void *row, int64_t low,
                                 int64_t high) {
  if (number < 0 || !row || low >= high) {
    return;
  }
  gad_span *span = &context->spans[number];
  if (row != span->row) {
    gad_range_add(&span->hull, span->latest);
    gad_list_latest(context, span);
    span->row = row;
  }
  gad_range_add(&span->latest, gad_range_moved((gad_range){low, high}, (uintptr_t)row));
}
