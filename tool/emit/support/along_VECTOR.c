/* d * x / length, but 0 at the origin. */
static inline TYPE gad_along_TYPE(TYPE d, TYPE x, TYPE length) {
  gad_BITS is_silent = (d == 0) | (x == 0) | (length == 0);
  gad_BITS is_huge = gad_exceeds_TYPE(length, 0x1p127f);
  TYPE part = x / (TYPE)(is_silent | is_huge | (gad_BITS)length);
  gad_BITS is_odd = ~is_silent & (is_huge | ~gad_exceeds_TYPE(part, 0x1p-100f));
  if (!gad_any_MASK(BITS_AS_MASK(is_odd))) {
    return (TYPE)(~is_silent & (gad_BITS)(d * part));
  }
  for (int lane = 0; lane < COUNT; lane++) {
    d[lane] = gad_along_ELEMENT(d[lane], x[lane], length[lane]);
  }
  return d;
}
