/* Only a few iterations are left, and the compiler's own vector code would just slow them down. */
static inline void gad_stay_scalar(void) {
  __asm__ volatile("");
}
