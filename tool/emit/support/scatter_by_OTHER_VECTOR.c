static inline void gad_FUNCTION_TYPE(STORED *base, gad_OTHER at, TYPE x) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    base[(intptr_t)at[lane]] = x[lane];
  }
}
