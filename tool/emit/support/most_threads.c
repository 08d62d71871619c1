#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

static inline int gad_most_threads(int shares) {
#ifdef _OPENMP
  int offered = omp_get_max_threads();
#else
  int offered = 1;
#endif
  return shares < offered ? shares : offered;
}
