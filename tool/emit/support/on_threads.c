// silence: -Wclobbered

/* Without OpenMP, the one share runs where it is. */
#ifdef _OPENMP
#define GAD_PRAGMA(text) _Pragma(#text)
#define GAD_ON_THREADS(shares)                                                                     \
  GAD_PRAGMA(omp parallel for schedule(dynamic) num_threads(gad_most_threads(shares)))
#else
#define GAD_ON_THREADS(shares)
#endif
