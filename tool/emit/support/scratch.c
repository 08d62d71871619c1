#include <stdint.h>
// field: gad_arena scratch;
// finish: gad_rewind(&context->scratch, NULL);
// free: gad_arena_free(&context->scratch);

static inline void *gad_scratch(gad_context *context, int64_t count, size_t size) {
  return gad_take(context, &context->scratch, count, size);
}
