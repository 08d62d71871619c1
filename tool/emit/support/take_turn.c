/* The source guards shared data against other threads. Its derivative does so by running for one
   thread at a time. */
#ifdef _OPENMP
__attribute__((weak)) char gad_is_taken;
static inline void gad_end_turn(char **is_taken) {
  __atomic_clear(*is_taken, __ATOMIC_RELEASE);
}
#define GAD_TAKE_TURN()                                                                            \
  __attribute__((cleanup(gad_end_turn))) char *gad_turn = &gad_is_taken;                           \
  while (__atomic_test_and_set(gad_turn, __ATOMIC_ACQUIRE)) {                                      \
  }                                                                                                \
  (void)0
#else
#define GAD_TAKE_TURN() (void)0
#endif
