static inline TYPE gad_fmax_TYPE(TYPE x, TYPE y) {
  gad_BITS takes_y = gad_above_TYPE(y, x) | (x != x);
  return (TYPE)((takes_y & (gad_BITS)y) | (~takes_y & (gad_BITS)x));
}
