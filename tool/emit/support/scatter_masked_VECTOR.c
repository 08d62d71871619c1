static inline void gad_FUNCTION_TYPE(STORED *base, long stride, TYPE x, gad_MASK mask) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    if (mask[lane]) {
      base[lane * stride] = x[lane];
    }
  }
}
