/* Takes back the few units in the last place by which a result may pass 1 or -1. */
static inline TYPE gad_within_one_TYPE(TYPE x) {
  return (TYPE)((gad_BITS)x & ~(gad_exceeds_TYPE(x, 1) & 15));
}
