#ifdef _OPENMP
int omp_get_num_threads(void);
#endif

static inline int gad_is_in_team(void) {
#ifdef _OPENMP
  return omp_get_num_threads() > 1;
#else
  return 0;
#endif
}
