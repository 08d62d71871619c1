#if GAD_GLIBC >= DETAIL && defined GAD_SYMBOL_TYPE
__attribute__((const)) TYPE gad_FUNCTION_TYPE(TYPE, TYPE) GAD_SYMBOL_TYPE("vv_FUNCTIONSUFFIX");
#else
static inline TYPE gad_FUNCTION_TYPE(TYPE x, TYPE y) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = FUNCTIONSUFFIX(x[lane], y[lane]);
  }
  return x;
}
#endif
