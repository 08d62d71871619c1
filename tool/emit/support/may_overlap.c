#include <stdint.h>

static void gad_contest(gad_span *span, gad_range other) {
  gad_range *clear = &span->clear;
  gad_range_add(&span->contested, other);
  if (other.low >= clear->high || other.high <= clear->low) {
    return;
  }
  if ((double)other.low - (double)clear->low > (double)clear->high - (double)other.high) {
    clear->high = other.low;
  } else {
    clear->low = other.high;
  }
}

static inline int gad_hulls_meet(gad_span *a, gad_span *b, uint64_t shift) {
  gad_range moved = gad_range_moved(b->hull, shift);
  if (moved.low >= a->hull.high || moved.high <= a->hull.low || b->hull.low >= b->hull.high ||
      gad_take_turns(a, b, shift)) {
    return 0;
  }
  gad_contest(a, moved);
  gad_contest(b, gad_range_moved(a->hull, -shift));
  return 1;
}

/* The cheap test, which looks at the ends of each span. */
static int gad_may_overlap(gad_context *context) {
  int may = 0;
  gad_span *end = context->spans + context->span_count;
  for (gad_span *b = context->spans; b < end; b++) {
    gad_range_add(&b->hull, b->latest);
    b->clear = b->hull;
    b->contested = GAD_NO_RANGE;
    gad_span *a = context->spans;
    for (const char *rule = b->rules; *rule; rule++, a++) {
      if (*rule == 'X' || *rule == 'x') {
        may |= gad_hulls_meet(a->original, b->original, b->shift - a->shift);
      } else if (*rule != '.' && a->shift != b->shift) {
        may |= gad_hulls_meet(a->original, b->original, b->shift - a->shift);
        may |= gad_hulls_meet(a->original, b->original, 0);
      }
    }
  }
  return may;
}
