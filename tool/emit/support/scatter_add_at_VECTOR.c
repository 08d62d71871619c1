static inline void gad_FUNCTION_TYPE(gad_ADDRESSES at, intptr_t offset, TYPE x) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    ((STORED *)at[lane])[offset] += x[lane];
  }
}
