#include <errno.h>
#include <stdlib.h>
// field: void *team;
// field: int team_size;
// free: gad_free_team(context);

static void gad_free_team(gad_context *context) {
  for (int thread = 0; thread < context->team_size; thread++) {
    gad_free_all((gad_context *)context->team + thread);
  }
  free(context->team);
  context->team = NULL;
  context->team_size = 0;
}

/* Gives each thread a context of its own, for its memory and its failure. */
static gad_context *gad_fork(gad_context *context, int shares) {
  int threads = gad_most_threads(shares);
  if (context->team_size < threads) {
    gad_free_team(context);
    if (!(context->team = calloc((size_t)threads, sizeof *context))) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    context->team_size = threads;
  }
  return context->team;
}
