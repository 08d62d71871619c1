#include <stdint.h>
#include <stdlib.h>
// field: char *tape, *tape_top, *tape_end;
// finish: context->tape_top = context->tape;
// free: free(context->tape);

GAD_NOINLINE static void gad_grow_tape(gad_context *context, size_t bytes) {
  size_t used = (uintptr_t)context->tape_top - (uintptr_t)context->tape;
  size_t size = 2 * (used + bytes) + 32768;
  char *tape = realloc(context->tape, size);
  if (!tape) {
    gad_fail(context, ENOMEM, "out of memory");
  }
  context->tape = tape;
  context->tape_top = tape + used;
  context->tape_end = tape + size;
}

/* Makes room on the tape for the pushes that follow. */
static inline void gad_reserve(gad_context *context, size_t bytes) {
  if ((uintptr_t)context->tape_top + bytes > (uintptr_t)context->tape_end) {
    gad_grow_tape(context, bytes);
  }
}
