#ifdef _OPENMP
int omp_get_max_threads(void);
#endif

/* As many threads as OpenMP offers, while each gets at least `least` iterations. */
static inline int gad_thread_count(long iterations, long least) {
#ifdef _OPENMP
  long offered = omp_get_max_threads();
#else
  long offered = 1;
#endif
  long wanted = iterations / least;
  return (int)(wanted < 1 ? 1 : wanted < offered ? wanted : offered);
}
