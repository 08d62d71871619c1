#define gad_as_TYPE(comparison) __builtin_convertvector(comparison, TYPE)
