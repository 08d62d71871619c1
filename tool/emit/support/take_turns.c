#include <stdint.h>

/* Whether two arrays with one stride take turns, as real and imaginary parts do. */
static inline int gad_take_turns(const gad_span *a, const gad_span *b, uint64_t shift) {
  if (!a->period || a->period != b->period) {
    return 0;
  }
  int64_t gap = (int64_t)((uint64_t)b->stripe.low + shift - (uint64_t)a->stripe.low) % a->period;
  gap += gap < 0 ? a->period : 0;
  return gap >= a->stripe.high - a->stripe.low && a->period - gap >= b->stripe.high - b->stripe.low;
}
