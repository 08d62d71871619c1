static inline uint64_t *gad_trace_tag(gad_context *context, uintptr_t address) {
  gad_trace *trace = &context->trace;
  uint64_t *tag = gad_find_tag(trace, address);
  if (tag) {
    return tag;
  }
  if (2 * trace->page_count >= trace->page_room) {
    gad_page *old = trace->pages;
    size_t old_room = trace->page_room;
    gad_page *larger = calloc(old_room ? 2 * old_room : 16, sizeof *larger);
    if (!larger) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    trace->pages = larger;
    trace->page_room = old_room ? 2 * old_room : 16;
    for (size_t at = 0; at < old_room; at++) {
      if (old[at].key) {
        *gad_find_page(trace, old[at].key) = old[at];
      }
    }
    free(old);
  }
  gad_page page = {address - address % GAD_PAGE + 1, trace->page_count * GAD_PAGE};
  trace->tags =
      gad_grown(context, trace->tags, &trace->tag_room, page.start + GAD_PAGE, sizeof *tag);
  memset(trace->tags + page.start, 0, GAD_PAGE * sizeof *tag);
  *gad_find_page(trace, page.key) = page;
  trace->page_count++;
  return trace->tags + page.start + address % GAD_PAGE;
}
