/* Names the word that was read last: its place << 5 | its size, or 0 if it has only plain bytes. */
static inline int64_t gad_trace_word(gad_context *context) {
  const gad_trace *trace = &context->trace;
  return trace->last_word;
}
