// field: gad_arena locals;
// finish: gad_rewind(&context->locals, NULL);
// free: gad_arena_free(&context->locals);

static inline void gad_release_locals(gad_context *context, void *mark) {
  gad_rewind(&context->locals, mark);
}
