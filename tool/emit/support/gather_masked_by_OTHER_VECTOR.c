static inline TYPE gad_FUNCTION_TYPE(const STORED *base, gad_OTHER at, gad_MASK mask) {
  if (!gad_any_MASK(~mask)) {
    return gad_gather_by_OTHER_ELEMENT_TYPE(base, at);
  }
  gad_ADDRESSES bytes = __builtin_convertvector(at, gad_ADDRESSES) * sizeof *base;
  return gad_gather_masked_at_TYPE((uintptr_t)base + bytes, 0, mask);
}
