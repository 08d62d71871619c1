static void gad_trace_start(gad_context *context) {
  gad_trace *trace = &context->trace;
  if (trace->page_count) {
    memset(trace->pages, 0, trace->page_room * sizeof *trace->pages);
  }
  memset(trace->numbers, 0, sizeof trace->numbers);
  trace->page_count = trace->word_count = trace->watched_count = trace->last_page.key = 0;
}
