static void gad_list_latest(gad_context *context, gad_span *span) {
  gad_touches *touches = &context->touches;
  if (span->latest.low >= span->latest.high) {
    return;
  }
  if (touches->count == touches->room) {
    /* Repeats must not fill the memory. */
    if (touches->count > 1 << 18) {
      gad_sort_touches(touches);
    }
    touches->items = gad_grown(context, touches->items, &touches->room,
                               touches->count + touches->count / 4 + 16, sizeof *touches->items);
  }
  touches->items[touches->count++] = (gad_touched){span->latest, span};
  span->latest = GAD_NO_RANGE;
}
