// field: gad_span *spans;
// field: int span_count;

static inline void gad_use_spans(gad_context *context, gad_span *room) {
  context->spans = room;
  context->span_count = 0;
}
