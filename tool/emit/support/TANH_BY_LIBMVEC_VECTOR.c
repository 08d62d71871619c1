static inline TYPE gad_tanh_TYPE(TYPE x) {
#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
  /* Twice as fast as glibc's own, and never past 1 or -1. */
  TYPE less = gad_expm1_TYPE(-2 * gad_fabs_TYPE(x));
  return gad_copysign_TYPE(less / (2 + less), x);
#else
  return gad_exact_tanh_TYPE(x);
#endif
}
