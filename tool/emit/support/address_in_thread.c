#include <stdint.h>

#ifndef _OPENMP
#error "compile this file with -fopenmp, as the source is"
#endif

/* The address that a thread-local variable has in one thread of a team. */
#define gad_address_in_thread(address, thread, threads)                                            \
  __extension__({                                                                                  \
    uintptr_t gad_found = 0;                                                                       \
    const int gad_wanted = (thread), gad_threads = (threads);                                      \
    _Pragma("omp parallel num_threads(gad_threads)") if (gad_thread_number() == gad_wanted) {      \
      gad_found = (uintptr_t)(address);                                                            \
    }                                                                                              \
    gad_found;                                                                                     \
  })
