/* Notes bytes of a result, which no load may come to check. */
static void gad_trace_watch(gad_context *context, const void *memory, size_t size) {
  gad_trace *trace = &context->trace;
  trace->watched = gad_grown(context, trace->watched, &trace->watched_room,
                             trace->watched_count + size, sizeof *trace->watched);
  for (size_t at = 0; at < size; at++) {
    trace->watched[trace->watched_count++] = (uintptr_t)memory + at;
  }
}
