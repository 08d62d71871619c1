// field: gad_span *spans;
// field: int span_count;

/* They last as long as the block that this stands in. */
#define gad_use_spans(gad_context_pointer, count)                                                  \
  gad_span gad_span_room[count];                                                                   \
  (gad_context_pointer)->spans = gad_span_room;                                                    \
  (gad_context_pointer)->span_count = 0
