/* x * y, where a zero on either side silences an infinity or a NaN. */
static inline TYPE gad_times_TYPE(TYPE x, TYPE y) {
  return (TYPE)((y != 0) & (gad_BITS)x) * (TYPE)((x != 0) & (gad_BITS)y);
}
