static inline void gad_add_span(gad_context *context, int is_whole, const char *rules,
                                const char *message) {
  gad_span *span = &context->spans[context->span_count++];
  span->hull = span->latest = GAD_NO_RANGE;
  span->original = span;
  span->shift = 0;
  span->period = 0;
  span->row = 0;
  span->is_whole = is_whole;
  span->rules = rules;
  span->message = message;
}
