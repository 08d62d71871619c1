/* d times the slope of fabs at x. */
static inline TYPE gad_signed_TYPE(TYPE d, TYPE x) {
  gad_BITS sign = (gad_BITS)x & (gad_BITS)(-(TYPE){0});
  return (TYPE)((x == x) & (x != 0) & ((gad_BITS)d ^ sign));
}
