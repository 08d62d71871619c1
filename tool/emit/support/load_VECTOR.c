static inline TYPE gad_load_TYPE(const ELEMENT *address) {
  return *(const gad_unaligned_TYPE *)address;
}
