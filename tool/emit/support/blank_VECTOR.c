/* Lanes that do not run get a quiet NaN, on which arithmetic raises no exception. */
static inline TYPE gad_blank_TYPE(gad_MASK mask, TYPE x) {
  return (TYPE)(~MASK_AS_BITS | (gad_BITS)x);
}
