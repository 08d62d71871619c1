/* Whether a watched byte was computed, or lies in a scalar that is not whole. */
static int gad_trace_has_broken_result(gad_context *context) {
  gad_trace *trace = &context->trace;
  for (size_t index = 0; index < trace->watched_count; index++) {
    uintptr_t address = trace->watched[index];
    for (uintptr_t beside = address - 1; beside <= address + 1; beside++) {
      uint64_t tag = gad_tag_at(trace, beside);
      uintptr_t start = beside - (uintptr_t)(tag & 15);
      if (tag > GAD_SPOILED ? address - start < gad_kind_size(tag >> 4 & 15) &&
                                  !gad_is_intact(trace, start, tag - (tag & 15))
                            : tag == GAD_SPOILED && beside == address) {
        return 1;
      }
    }
  }
  return 0;
}
