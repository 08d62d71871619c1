static inline ELEMENT gad_add_in_order_TYPE(ELEMENT total, TYPE terms) {
  GAD_UNROLLED
  for (int lane = 0; lane < COUNT; lane++) {
    total += terms[lane];
  }
  return total;
}
