static inline TYPE gad_gather_masked_TYPE(const STORED *base, long stride, gad_MASK mask) {
#if defined __AVX__ && WIDTH * COUNT == 32 && WIDTH >= 4 && defined GAD_X86_FLOATING
  if (__builtin_constant_p(stride) && stride == 1 && sizeof *base == WIDTH) {
    return (TYPE)_mm256_maskload_ps((const void *)base, (__m256i)MASK_AS_BITS);
  }
#endif
  if (!gad_any_MASK(~mask)) {
    return gad_gather_TYPE(base, stride);
  }
  return gad_gather_masked_at_TYPE(gad_spaced_ADDRESSES(base, (unsigned long)stride * sizeof *base),
                                   0, mask);
}
