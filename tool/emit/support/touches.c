#include <stdlib.h>
// field: gad_touches touches;
// finish: context->touches.count = 0;
// free: free(context->touches.items);

typedef struct {
  gad_range range;
  gad_span *span;
} gad_touched;

typedef struct {
  gad_touched *items;
  size_t count, room;
} gad_touches;

static inline int gad_range_is_in_doubt(const gad_span *span, gad_range range) {
  int is_clear = range.low >= span->clear.low && range.high <= span->clear.high;
  return !is_clear && (range.low < span->hull.low || range.high > span->hull.high ||
                       (range.low < span->contested.high && range.high > span->contested.low));
}

static int gad_compare_touches(const void *left, const void *right) {
  const gad_touched *a = left;
  const gad_touched *b = right;
  return a->span != b->span ? (a->span > b->span) - (a->span < b->span)
                            : (a->range.low > b->range.low) - (a->range.low < b->range.low);
}

/* Sorts them by span and address, and joins those that meet. */
static void gad_sort_touches(gad_touches *touches) {
  size_t kept = 0;
  if (touches->count) {
    qsort(touches->items, touches->count, sizeof *touches->items, gad_compare_touches);
  }
  for (size_t at = 0; at < touches->count; at++) {
    gad_touched next = touches->items[at];
    gad_touched *last = &touches->items[kept ? kept - 1 : 0];
    if (kept && last->span == next.span && next.range.low <= last->range.high) {
      gad_range_add(&last->range, next.range);
    } else {
      touches->items[kept++] = next;
    }
  }
  touches->count = kept;
}
