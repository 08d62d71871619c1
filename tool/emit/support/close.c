static void gad_close(void **state) {
  while (*state) {
    gad_part *part = *state;
    *state = part->next;
    part->release(part);
  }
}
