static inline TYPE gad_fabs_TYPE(TYPE x) {
  return (TYPE)((gad_BITS)x & ~(gad_BITS)(-(TYPE){0}));
}
