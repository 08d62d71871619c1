static inline TYPE gad_round_TYPE(TYPE x) {
  TYPE size = gad_fabs_TYPE(x);
  TYPE whole = gad_trunc_TYPE(size);
  gad_BITS rises = size - whole >= 0.5SUFFIX;
  return gad_copysign_TYPE(whole + (TYPE)(rises & (gad_BITS)gad_splat_TYPE(1)), x);
}
