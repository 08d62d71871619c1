#ifdef _OPENMP
int omp_get_thread_num(void);
#endif

static inline int gad_thread_number(void) {
#ifdef _OPENMP
  return omp_get_thread_num();
#else
  return 0;
#endif
}
