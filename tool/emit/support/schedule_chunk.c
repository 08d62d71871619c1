#include <stdint.h>

#ifdef _OPENMP
#include <omp.h>
#endif

/* The chunk of `schedule(runtime)`, or 0 if each thread gets one even share. */
static inline int64_t gad_schedule_chunk(void) {
  int chunk = 0;
#ifdef _OPENMP
  omp_sched_t kind;
  omp_get_schedule(&kind, &chunk);
#endif
  return chunk;
}
