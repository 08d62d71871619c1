/* The addresses `base`, `base + bytes`, `base + 2 * bytes`... */
static inline TYPE gad_spaced_TYPE(const void *base, unsigned long bytes) {
  return (unsigned long)base + gad_lane_numbers_TYPE() * bytes;
}
