#include <stdlib.h>

static void gad_close(gad_context *context) {
  if (context) {
    gad_free_all(context);
    free(context);
  }
}
