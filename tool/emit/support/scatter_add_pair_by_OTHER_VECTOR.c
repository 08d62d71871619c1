/* Adds `x` to each lane's element, and `y` to the next. */
static inline void gad_FUNCTION_TYPE(double *base, gad_OTHER at, TYPE x, TYPE y) {
#if defined __AVX__ && defined GAD_X86_TYPE && COUNT == 4
  TYPE halves[] = {_mm256_unpacklo_pd(x, y), _mm256_unpackhi_pd(x, y)};
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    double *pair = base + (intptr_t)at[lane];
    TYPE terms = halves[lane % 2];
    __m128d term = lane < 2 ? _mm256_castpd256_pd128(terms) : _mm256_extractf128_pd(terms, 1);
    _mm_storeu_pd(pair, _mm_loadu_pd(pair) + term);
  }
#else
  gad_scatter_add_by_OTHER_ELEMENT_TYPE(base, at, x);
  gad_scatter_add_by_OTHER_ELEMENT_TYPE(base + 1, at, y);
#endif
}
