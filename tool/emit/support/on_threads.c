// silence: -Wclobbered

/* Without OpenMP, the one share runs where it is. */
#ifdef _OPENMP
#define GAD_PRAGMA(text) _Pragma(#text)
#define GAD_ON_THREADS(count) GAD_PRAGMA(omp parallel for schedule(static, 1) num_threads(count))
#else
#define GAD_ON_THREADS(count)
#endif
