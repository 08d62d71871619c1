static inline TYPE gad_copysign_TYPE(TYPE x, TYPE y) {
  gad_BITS sign = (gad_BITS)(-(TYPE){0});
  return (TYPE)(((gad_BITS)x & ~sign) | ((gad_BITS)y & sign));
}
