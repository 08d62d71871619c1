/* x * y, where a zero x silences an infinity or a NaN. */
static inline TYPE gad_scale_TYPE(TYPE x, TYPE y) {
  return x * (TYPE)((x != 0) & (gad_BITS)y);
}
