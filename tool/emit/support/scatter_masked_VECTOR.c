static inline void gad_FUNCTION_TYPE(STORED *base, long stride, TYPE x, gad_MASK mask) {
  gad_scatter_masked_at_TYPE(
      gad_spaced_ADDRESSES(base, (unsigned long)stride * sizeof *base), 0, x, mask);
}
