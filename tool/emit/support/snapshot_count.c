/* Enough snapshots that no step is computed more than twice in going back over `steps`. */
static inline long gad_snapshot_count(long steps) {
  long count = 1;
  while ((count + 2) * (count + 1) / 2 < steps) {
    count++;
  }
  return count;
}
