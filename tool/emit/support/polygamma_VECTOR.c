static inline TYPE gad_polygamma_TYPE(TYPE x, TYPE y) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = (ELEMENT)gad_polygamma(x[lane], y[lane]);
  }
  return x;
}
