/* Notes a new scalar of this kind, or for 0 bytes that have no derivative. */
static void gad_trace_mark(gad_context *context, const void *memory, size_t size, int kind) {
  for (size_t at = 0; at < size; at++) {
    *gad_trace_tag(context, (uintptr_t)memory + at) =
        kind ? ((uint64_t)kind << 4) + at : (uint64_t)GAD_PLAIN;
  }
}
