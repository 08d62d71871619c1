static inline void gad_FUNCTION_TYPE(STORED *base, intptr_t stride, TYPE x, gad_MASK mask) {
#if WIDTH == 8 && COUNT == 4 && defined GAD_X86_FLOATING && defined __LP64__
  if (__builtin_constant_p(stride) && stride == 1) {
    x += gad_gather_masked_TYPE(base, 1, mask);
    _mm256_maskstore_pd((void *)base, (__m256i)mask, (__m256d)x);
    return;
  }
#endif
  if (!gad_any_MASK(~mask)) {
    gad_scatter_add_TYPE(base, stride, x);
    return;
  }
  gad_scatter_add_masked_at_TYPE(gad_spaced_ADDRESSES(base, (uintptr_t)stride * sizeof *base), 0, x,
                                 mask);
}
