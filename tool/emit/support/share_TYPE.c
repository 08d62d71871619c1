/* The part of d that goes to x in fmax(x, y): all, half or none. */
static inline TYPE gad_share_TYPE(TYPE d, TYPE x, TYPE y) {
  return x != x ? 0 : y != y || x > y ? d : x == y ? d / 2 : 0;
}
