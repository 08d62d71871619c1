#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
__attribute__((const)) TYPE gad_glibc_FUNCTION_TYPE(PARAMETERS(TYPE #))
    GAD_SYMBOL_TYPE("ARITY_FUNCTIONSUFFIX");
#endif

/* At some operands, the vector version raises exceptions that the scalar one does not. */
static inline TYPE gad_FUNCTION_TYPE(PARAMETERS(TYPE #)) {
#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
  gad_MASK is_odd = DETAIL;
  if (__builtin_expect(!gad_any_MASK(is_odd), 1)) {
    return IN_RANGE(gad_glibc_FUNCTION_TYPE(PARAMETERS(#)));
  }
  TYPE two = gad_splat_TYPE(2);
  TYPE usual = gad_glibc_FUNCTION_TYPE(PARAMETERS(gad_select_TYPE(is_odd, two, #)));
  return gad_select_TYPE(is_odd, gad_exact_FUNCTION_TYPE(PARAMETERS(#)), IN_RANGE(usual));
#else
  return gad_exact_FUNCTION_TYPE(PARAMETERS(#));
#endif
}
