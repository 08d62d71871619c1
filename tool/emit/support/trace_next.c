static inline int64_t gad_trace_next(gad_context *context) {
  gad_trace *trace = &context->trace;
  return trace->next_due < trace->due_count ? trace->due[trace->next_due++] : 0;
}
