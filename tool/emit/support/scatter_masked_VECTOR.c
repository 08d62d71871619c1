static inline void gad_FUNCTION_TYPE(STORED *base, intptr_t stride, TYPE x, gad_MASK mask) {
  if (!gad_any_MASK(~mask)) {
    gad_scatter_TYPE(base, stride, x);
    return;
  }
  gad_scatter_masked_at_TYPE(gad_spaced_ADDRESSES(base, (uintptr_t)stride * sizeof *base), 0, x,
                             mask);
}
