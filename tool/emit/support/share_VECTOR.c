/* The part of d that goes to x in fmax(x, y): all, half or none. */
static inline TYPE gad_share_TYPE(TYPE d, TYPE x, TYPE y) {
  gad_BITS wins = gad_above_TYPE(x, y) | ((y != y) & (x == x));
  return (TYPE)((wins & (gad_BITS)d) | ((x == y) & (gad_BITS)(d / 2)));
}
