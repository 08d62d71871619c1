static inline void gad_FUNCTION_TYPE(STORED *base, gad_OTHER at, TYPE x, gad_MASK mask) {
  if (!gad_any_MASK(~mask)) {
    gad_scatter_add_by_OTHER_ELEMENT_TYPE(base, at, x);
    return;
  }
  gad_ADDRESSES bytes = __builtin_convertvector(at, gad_ADDRESSES) * sizeof *base;
  gad_scatter_add_masked_at_TYPE((uintptr_t)base + bytes, 0, x, mask);
}
