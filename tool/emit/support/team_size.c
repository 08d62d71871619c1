int omp_get_max_threads(void);
int omp_get_thread_limit(void);
int omp_get_active_level(void);
int omp_get_max_active_levels(void);

/* The threads that a parallel region of the source gets, inside `depth` others. */
static int gad_team_size(int wanted, int depth) {
  if (omp_get_active_level() + depth >= omp_get_max_active_levels()) {
    return 1;
  }
  wanted = wanted > 0 ? wanted : omp_get_max_threads();
  return wanted < omp_get_thread_limit() ? wanted : omp_get_thread_limit();
}
