// field: gad_arena scratch;
// finish: gad_rewind(&context->scratch, NULL);
// free: gad_arena_free(&context->scratch);

static inline void gad_release(gad_context *context, void *mark) {
  gad_rewind(&context->scratch, mark);
}
