static inline TYPE gad_fmin_TYPE(TYPE x, TYPE y) {
  gad_BITS takes_y = gad_above_TYPE(x, y) | (x != x);
  return (TYPE)((takes_y & (gad_BITS)y) | (~takes_y & (gad_BITS)x));
}
