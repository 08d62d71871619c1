#include <stdint.h>

static inline void gad_add_twin(gad_context *context, int original, const void *pointer,
                                const void *twin, const char *rules, const char *message) {
  gad_span *span = &context->spans[context->span_count];
  gad_add_span(context, 0, rules, message);
  if (twin) {
    span->original = &context->spans[original];
    span->shift = (uint64_t)(uintptr_t)twin - (uintptr_t)pointer;
  }
}
