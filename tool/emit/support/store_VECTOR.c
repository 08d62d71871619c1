static inline void gad_store_TYPE(ELEMENT *address, TYPE x) {
  *(gad_unaligned_TYPE *)address = x;
}
