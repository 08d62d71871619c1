/* The first or second of two neighbours. The compiler shares the loads between the two calls. */
static inline TYPE gad_FUNCTION_TYPE(const double *base, gad_OTHER at, int which) {
#if defined __AVX__ && defined GAD_X86_TYPE && COUNT == 4
  TYPE even = gad_load_pairs_TYPE(base + (intptr_t)at[0], base + (intptr_t)at[2]);
  TYPE odd = gad_load_pairs_TYPE(base + (intptr_t)at[1], base + (intptr_t)at[3]);
  return which ? _mm256_unpackhi_pd(even, odd) : _mm256_unpacklo_pd(even, odd);
#else
  return gad_gather_by_OTHER_ELEMENT_TYPE(base + which, at);
#endif
}
