static inline void gad_FUNCTION_TYPE(gad_ADDRESSES at, intptr_t offset, TYPE x) {
  typedef STORED __attribute__((may_alias)) item;
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    ((item *)at[lane])[offset] = x[lane];
  }
}
