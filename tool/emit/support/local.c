#include <stdint.h>
// field: gad_arena locals;
// finish: gad_rewind(&context->locals, NULL);
// free: gad_arena_free(&context->locals);

static inline void *gad_local(gad_context *context, int64_t count, size_t size) {
  return gad_take(context, &context->locals, count, size);
}
