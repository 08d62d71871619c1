static inline void gad_FUNCTION_TYPE(STORED *base, gad_OTHER at, TYPE x, gad_MASK mask) {
  gad_ADDRESSES bytes = __builtin_convertvector(at, gad_ADDRESSES) * sizeof *base;
  gad_scatter_add_masked_at_TYPE((unsigned long)base + bytes, 0, x, mask);
}
