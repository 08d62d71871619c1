#include <errno.h>
#include <stdlib.h>

/* Gives a workspace its context, on first use. */
static int gad_open(void **state) {
  if (!*state && !(*state = calloc(1, sizeof(gad_context)))) {
    GAD_ON_ERROR("out of memory");
    errno = ENOMEM;
  }
  return *state != NULL;
}
