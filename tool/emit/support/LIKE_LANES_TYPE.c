/* The same bits as lanes give. */
static inline TYPE gad_FUNCTION_TYPE(PARAMETERS(TYPE #)) {
#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_WHOLE
  return gad_FUNCTION_WHOLE(PARAMETERS(gad_splat_WHOLE(#)))[0];
#else
  return FUNCTIONSUFFIX(PARAMETERS(#));
#endif
}
