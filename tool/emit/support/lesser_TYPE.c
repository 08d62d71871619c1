static inline TYPE gad_lesser_TYPE(TYPE x, TYPE y) {
  return y < x ? y : x;
}
