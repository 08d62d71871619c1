/* The same bits as lanes give. */
static inline TYPE gad_hypot_TYPE(TYPE x, TYPE y) {
  return gad_hypot_WHOLE(gad_splat_WHOLE(x), gad_splat_WHOLE(y))[0];
}
