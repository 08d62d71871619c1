/* x / y, but 0 where x is. */
static inline TYPE gad_over_TYPE(TYPE x, TYPE y) {
  return x == 0 ? 0 : x / y;
}
