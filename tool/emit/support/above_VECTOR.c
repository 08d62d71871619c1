/* x > y, but a NaN raises no exception. */
static inline gad_BITS gad_above_TYPE(TYPE x, TYPE y) {
#if defined GAD_X86_TYPE && defined __AVX__ && WIDTH * COUNT < 64 && !defined __clang__
  return (gad_BITS)GAD_X86_TYPE(cmp)(x, y, _CMP_GT_OQ);
#else
  gad_BITS ordered = (x == x) & (y == y);
  return (TYPE)(ordered & (gad_BITS)x) > (TYPE)(ordered & (gad_BITS)y);
#endif
}
