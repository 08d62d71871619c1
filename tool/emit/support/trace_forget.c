/* New memory must not keep the tags of what was there before. */
static void gad_trace_forget(gad_context *context, void *memory, size_t size) {
  for (uintptr_t address = (uintptr_t)memory; memory && size;) {
    size_t rest = GAD_PAGE - address % GAD_PAGE;
    size_t count = size < rest ? size : rest;
    uint64_t *tags = gad_find_tag(&context->trace, address);
    if (tags) {
      memset(tags, 0, count * sizeof *tags);
    }
    address += count;
    size -= count;
  }
}
