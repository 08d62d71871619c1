static inline TYPE gad_larger_TYPE(TYPE x, TYPE y) {
  return y > x ? y : x;
}
