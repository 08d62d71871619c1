#include <stdint.h>
/* Enough snapshots that no step is computed more than twice in going back over `steps`. */
static inline int64_t gad_snapshot_count(int64_t steps) {
  int64_t count = 1;
  while ((count + 2) * (count + 1) / 2 < steps) {
    count++;
  }
  return count;
}
