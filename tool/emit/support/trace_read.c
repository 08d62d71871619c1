/* Keeps the tags of these bytes as a word, and numbers the scalars that they are part of. Bytes
   that the call has not written belong to the caller's floats of `outside_kind`, if that is one. */
static void gad_trace_read(gad_context *context, const void *memory, size_t size,
                           int outside_kind) {
  gad_trace *trace = &context->trace;
  trace->words = gad_grown(context, trace->words, &trace->word_room, trace->word_count + size,
                           sizeof *trace->words);
  trace->last_word = trace->due_count = trace->next_due = 0;
  for (size_t at = 0; at < size; at++) {
    uintptr_t address = (uintptr_t)memory + at;
    uint64_t tag = gad_tag_at(trace, address);
    if (tag == GAD_UNSEEN && outside_kind) {
      size_t width = gad_kind_size((uint64_t)outside_kind);
      uintptr_t start = address - address % width;
      for (size_t part = 0; part < width; part++) {
        uint64_t *unseen = gad_trace_tag(context, start + part);
        *unseen = *unseen ? *unseen : ((uint64_t)outside_kind << 4) + part;
      }
      tag = gad_tag_at(trace, address);
    }
    if (tag > GAD_SPOILED && tag < 256) {
      uint64_t position = tag & 15;
      uintptr_t start = address - (uintptr_t)position;
      if (gad_is_intact(trace, start, tag - position)) {
        tag |= ++trace->numbers[tag >> 4] << 8;
        for (size_t part = 0; part < gad_kind_size(tag >> 4 & 15); part++) {
          *gad_trace_tag(context, start + part) = tag - position + part;
        }
        gad_add_due(trace, tag, start - (uintptr_t)memory);
      } else {
        tag = GAD_SPOILED;
      }
    }
    trace->words[trace->word_count + at] = tag ? tag : (uint64_t)GAD_PLAIN;
    trace->last_word |= tag > GAD_PLAIN;
  }
  if (trace->last_word) {
    trace->last_word = (int64_t)(trace->word_count << 5 | size);
    trace->word_count += size;
  }
}
