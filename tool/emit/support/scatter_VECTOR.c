static inline void gad_FUNCTION_TYPE(STORED *base, intptr_t stride, TYPE x) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    base[lane * stride] = x[lane];
  }
}
