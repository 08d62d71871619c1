/* Lanes that do not run get a quiet NaN, on which arithmetic raises no exception. */
static inline TYPE gad_blank_TYPE(gad_MASK mask, TYPE x) {
  x = (TYPE)(~MASK_AS_BITS | (gad_BITS)x);
#if WIDTH * COUNT == 8 && defined __x86_64__ && !defined __clang__
  /* GCC compares and converts the register's unused half too, which would hold NaNs. */
  __asm__("%vmovq %0, %0" : "+x"(x));
#endif
  return x;
}
