/* The addresses `base`, `base + bytes`, `base + 2 * bytes`... */
static inline TYPE gad_spaced_TYPE(const void *base, uintptr_t bytes) {
  return (uintptr_t)base + gad_lane_numbers_TYPE() * bytes;
}
