/* d times the slope of fabs at x. */
static inline TYPE gad_signed_TYPE(TYPE d, TYPE x) {
  return x != x || x == 0 ? 0 : x > 0 ? d : -d;
}
