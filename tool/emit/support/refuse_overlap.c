#include <errno.h>
#include <stdint.h>

static int gad_touches_meet(const gad_touched *touches, const gad_span *a, const gad_span *b,
                            uint64_t shift) {
  for (size_t left = a->first, right = b->first; left < a->end && right < b->end;) {
    gad_range moved = gad_range_moved(touches[right].range, shift);
    if (touches[left].range.high <= moved.low) {
      left++;
    } else if (moved.high <= touches[left].range.low) {
      right++;
    } else {
      return !gad_take_turns(a, b, shift);
    }
  }
  return 0;
}

/* The exact test, which looks at each touch where gad_may_overlap left a doubt. */
static void gad_refuse_overlap(gad_context *context) {
  gad_span *spans = context->spans;
  gad_touches *touches = &context->touches;
  for (gad_span *span = spans; span < spans + context->span_count; span++) {
    span->latest = span->is_whole ? span->hull : span->latest;
    span->first = span->end = 0;
    gad_list_latest(context, span);
  }
  size_t kept = 0;
  for (size_t at = 0; at < touches->count; at++) {
    touches->items[kept] = touches->items[at];
    kept += (size_t)gad_range_is_in_doubt(touches->items[at].span, touches->items[at].range);
  }
  touches->count = kept;
  gad_sort_touches(touches);
  for (size_t at = touches->count; at > 0; at--) {
    gad_span *span = touches->items[at - 1].span;
    span->first = at - 1;
    span->end = span->end ? span->end : at;
  }
  for (gad_span *b = spans; b < spans + context->span_count; b++) {
    for (gad_span *a = spans; b->rules[a - spans]; a++) {
      int is_unlike = b->rules[a - spans] == 'A' && a->shift != b->shift;
      if (((b->rules[a - spans] == 'X' || is_unlike) &&
           gad_touches_meet(touches->items, a->original, b->original, b->shift - a->shift)) ||
          (is_unlike && gad_touches_meet(touches->items, a->original, b->original, 0))) {
        gad_fail(context, EINVAL, b->message);
      }
    }
  }
}
