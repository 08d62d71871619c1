/* Whether these bytes have something of a derivative, but are not one whole scalar of this kind. A
   negative kind says that bytes which the call has not written may have a derivative too. */
static int gad_trace_is_broken(gad_context *context, const void *memory, int kind) {
  gad_trace *trace = &context->trace;
  uintptr_t address = (uintptr_t)memory;
  uint64_t first = gad_tag_at(trace, address);
  if (first > GAD_SPOILED) {
    return (first & 255) != (uint64_t)abs(kind) << 4 || !gad_is_intact(trace, address, first);
  }
  for (size_t at = 0; at < gad_kind_size((uint64_t)abs(kind)); at++) {
    uint64_t tag = gad_tag_at(trace, address + at);
    if (tag > GAD_PLAIN || (kind < 0 && tag != first)) {
      return 1;
    }
  }
  return 0;
}
