// field: gad_arena scratch;
// finish: gad_rewind(&context->scratch, NULL);
// free: gad_arena_free(&context->scratch);

static inline void *gad_mark(gad_context *context) {
  return context->scratch.top;
}
