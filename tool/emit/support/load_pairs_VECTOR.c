/* With four lanes of doubles, two neighbours can move as one. */
#if defined __AVX__ && defined GAD_X86_TYPE && COUNT == 4
static inline TYPE gad_load_pairs_TYPE(const double *low, const double *high) {
  return _mm256_insertf128_pd(_mm256_castpd128_pd256(_mm_loadu_pd(low)), _mm_loadu_pd(high), 1);
}
#endif
