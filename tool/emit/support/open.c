#include <errno.h>
#include <stdlib.h>

typedef struct {
  gad_part part;
  gad_context context;
} gad_own_part;

static void gad_release_own_part(gad_part *part) {
  gad_free_all(&((gad_own_part *)part)->context);
  free(part);
}

/* Finds this file's context in a workspace, or adds it. */
static gad_context *gad_open(void **state) {
  gad_part *part = *state;
  while (part && part->release != gad_release_own_part) {
    part = part->next;
  }
  if (!part) {
    part = calloc(1, sizeof(gad_own_part));
    if (!part) {
      GAD_ON_ERROR("out of memory");
      errno = ENOMEM;
      return NULL;
    }
    *part = (gad_part){*state, gad_release_own_part};
    *state = part;
  }
  return &((gad_own_part *)part)->context;
}
