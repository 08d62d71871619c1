static inline void gad_store_TYPE(_Bool *address, TYPE x) {
  gad_scatter_TYPE(address, 1, x);
}
