#if GAD_GLIBC >= RELEASE && defined GAD_SYMBOL_TYPE
__attribute__((const)) TYPE gad_glibc_FUNCTION_TYPE(PARAMETERS(TYPE #))
    GAD_SYMBOL_TYPE("ARITY_FUNCTIONSUFFIX");
#define gad_FUNCTION_TYPE(...) IN_RANGE(gad_glibc_FUNCTION_TYPE(__VA_ARGS__))
#else
#define gad_FUNCTION_TYPE gad_exact_FUNCTION_TYPE
#endif
