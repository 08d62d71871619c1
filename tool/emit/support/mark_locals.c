// field: gad_arena locals;
// finish: gad_rewind(&context->locals, NULL);
// free: gad_arena_free(&context->locals);

static inline void *gad_mark_locals(gad_context *context) {
  return context->locals.top;
}
