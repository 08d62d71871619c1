/* Zero where the mask is false. */
static inline TYPE gad_keep_TYPE(gad_MASK mask, TYPE x) {
  return (TYPE)(MASK_AS_BITS & (gad_BITS)x);
}
