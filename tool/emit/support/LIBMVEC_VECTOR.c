#if GAD_GLIBC >= DETAIL && defined GAD_SYMBOL_TYPE
__attribute__((const)) TYPE gad_FUNCTION_TYPE(TYPE) GAD_SYMBOL_TYPE("v_FUNCTIONSUFFIX");
#else
static inline TYPE gad_FUNCTION_TYPE(TYPE x) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = FUNCTIONSUFFIX(x[lane]);
  }
  return x;
}
#endif
