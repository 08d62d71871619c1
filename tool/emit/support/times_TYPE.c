/* x * y, where a zero on either side silences an infinity or a NaN. */
static inline TYPE gad_times_TYPE(TYPE x, TYPE y) {
  return x == 0 || y == 0 ? 0 : x * y;
}
