#include <stdint.h>

/* The addresses from `low` up to `high`. It is empty unless low < high. */
typedef struct {
  int64_t low, high;
} gad_range;

#define GAD_NO_RANGE ((gad_range){INT64_MAX, INT64_MIN})

static inline gad_range gad_range_moved(gad_range range, uint64_t bytes) {
  return (gad_range){(int64_t)((uint64_t)range.low + bytes),
                     (int64_t)((uint64_t)range.high + bytes)};
}

static inline void gad_range_add(gad_range *range, gad_range more) {
  if (more.low < range->low) {
    range->low = more.low;
  }
  if (more.high > range->high) {
    range->high = more.high;
  }
}
