static void gad_note_size(gad_context *context, const void *block, size_t bytes) {
  gad_sizes *sizes = &context->sizes;
  if (2 * sizes->count >= sizes->room) {
    size_t room = sizes->room ? 2 * sizes->room : 16;
    gad_sizes larger = {calloc(room, sizeof(gad_note)), sizes->count, room};
    if (!larger.notes) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    for (size_t at = 0; at < sizes->room; at++) {
      if (sizes->notes[at].block) {
        *gad_find_note(&larger, sizes->notes[at].block) = sizes->notes[at];
      }
    }
    free(sizes->notes);
    *sizes = larger;
  }
  if (block) {
    gad_note *note = gad_find_note(sizes, (uintptr_t)block);
    sizes->count += !note->block;
    *note = (gad_note){(uintptr_t)block, bytes};
  }
}
