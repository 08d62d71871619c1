#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
__attribute__((const)) TYPE gad_glibc_FUNCTION_TYPE(PARAMETERS(TYPE #))
    GAD_SYMBOL_TYPE("ARITY_FUNCTIONSUFFIX");
#endif

static inline TYPE gad_FUNCTION_TYPE(PARAMETERS(TYPE #)) {
#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
  return IN_RANGE(gad_glibc_FUNCTION_TYPE(PARAMETERS(#)));
#else
  return gad_exact_FUNCTION_TYPE(PARAMETERS(#));
#endif
}
