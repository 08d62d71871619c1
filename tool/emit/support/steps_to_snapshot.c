#include <stdint.h>
/* How far to advance before the next snapshot, with `steps` to reverse and room for `snapshots`,
   counting the one just restored. With s snapshots and r runs of each step, C(s + r, s) steps can
   be reversed; this split needs the fewest runs in all. */
static inline int64_t gad_steps_to_snapshot(int64_t steps, int64_t snapshots) {
  double reach = 1, shorter = 1, fewer = 1; /* For (s, r), (s, r - 1) and (s - 1, r - 1). */
  for (int64_t runs = 1; reach < (double)steps; runs++) {
    shorter = reach;
    fewer = shorter * (double)snapshots / (double)(snapshots + runs - 1);
    reach = shorter * (double)(snapshots + runs) / (double)runs;
  }
  int64_t advance = steps - (int64_t)(fewer + 0.5);
  advance = advance < (int64_t)(shorter + 0.5) ? advance : (int64_t)(shorter + 0.5);
  return advance < 1 ? 1 : advance;
}
