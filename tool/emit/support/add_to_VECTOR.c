static inline void gad_add_to_TYPE(ELEMENT *address, TYPE x) {
  *(gad_unaligned_TYPE *)address += x;
}
