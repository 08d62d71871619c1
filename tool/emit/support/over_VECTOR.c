/* x / y, but 0 where x is. Those lanes divide by a NaN, which raises no exception. */
static inline TYPE gad_over_TYPE(TYPE x, TYPE y) {
  gad_BITS is_zero = x == 0;
  return (TYPE)(~is_zero & (gad_BITS)(x / (TYPE)(is_zero | (gad_BITS)y)));
}
