#include <stdlib.h>
// field: void **deferred;
// field: size_t deferred_count, deferred_room;
// finish: gad_free_deferred(context);
// free: free(context->deferred);

/* Frees `block` when the call ends. There is always room for one more, so a failure loses none. */
static void gad_defer_free(gad_context *context, void *block) {
  if (!context->deferred && !(context->deferred = malloc(sizeof block))) {
    free(block);
    gad_fail(context, ENOMEM, "out of memory");
  }
  context->deferred[context->deferred_count++] = block;
  context->deferred = gad_grown(context, context->deferred, &context->deferred_room,
                                context->deferred_count + 1, sizeof block);
}

static void gad_free_deferred(gad_context *context) {
  while (context->deferred_count) {
    free(context->deferred[--context->deferred_count]);
  }
}
