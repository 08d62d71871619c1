static inline TYPE gad_fdim_TYPE(TYPE x, TYPE y) {
  return (TYPE)(~(x <= y) & (gad_BITS)(x - y));
}
