#include <stdint.h>

static inline void gad_set_period(gad_context *context, int span, const void *root, int64_t low,
                                  int64_t high, int64_t period) {
  context->spans[span].stripe = gad_range_moved((gad_range){low, high}, (uintptr_t)root);
  context->spans[span].period = period < 0 ? -period : period;
}
