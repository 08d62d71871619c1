static inline TYPE gad_select_TYPE(gad_MASK mask, TYPE x, TYPE y) {
  gad_BITS bits = MASK_AS_BITS;
  return (TYPE)((bits & (gad_BITS)x) | (~bits & (gad_BITS)y));
}
