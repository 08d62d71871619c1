/* Gives these bytes the tags of a word, and finds the scalars that are whole again by that. A word
   of another size was computed from, and a negative one stands for a new scalar of that kind. */
static void gad_trace_write(gad_context *context, const void *memory, size_t size, int64_t word) {
  gad_trace *trace = &context->trace;
  trace->due_count = trace->next_due = 0;
  if (word <= 0) {
    gad_trace_mark(context, memory, size, (int)-word);
    return;
  }
  uintptr_t address = (uintptr_t)memory;
  for (size_t at = 0; at < size; at++) {
    *gad_trace_tag(context, address + at) = (size_t)(word & 31) == size
                                                ? trace->words[(size_t)(word >> 5) + at]
                                                : (uint64_t)GAD_SPOILED;
  }
  for (size_t at = 0; at < size; at++) {
    uint64_t tag = gad_tag_at(trace, address + at);
    uintptr_t position = tag & 15;
    if (tag > GAD_SPOILED && (!at || !position) &&
        gad_is_intact(trace, address + at - position, tag - position)) {
      gad_add_due(trace, tag, at - position);
    }
  }
}
