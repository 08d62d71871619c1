static inline void gad_FUNCTION_TYPE(STORED *base, gad_OTHER at, TYPE x, gad_MASK mask) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    if (mask[lane]) {
      base[(long)at[lane]] = x[lane];
    }
  }
}
