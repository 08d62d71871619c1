static inline TYPE gad_larger_TYPE(TYPE x, TYPE y) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = y[lane] > x[lane] ? y[lane] : x[lane];
  }
  return x;
}
