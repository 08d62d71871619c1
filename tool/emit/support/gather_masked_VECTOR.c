static inline TYPE gad_gather_masked_TYPE(const STORED *base, intptr_t stride, gad_MASK mask) {
#if defined __AVX__ && WIDTH * COUNT == 32 && WIDTH >= 4 && defined GAD_X86_FLOATING &&            \
    defined __LP64__
  if (__builtin_constant_p(stride) && stride == 1 && sizeof *base == WIDTH) {
    return (TYPE)_mm256_maskload_ps((const void *)base, (__m256i)MASK_AS_BITS);
  }
#endif
  if (!gad_any_MASK(~mask)) {
    return gad_gather_TYPE(base, stride);
  }
  return gad_gather_masked_at_TYPE(gad_spaced_ADDRESSES(base, (uintptr_t)stride * sizeof *base), 0,
                                   mask);
}
