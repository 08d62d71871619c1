#include <errno.h>

static void gad_give_up(gad_context *context) {
  int error = context->error;
  const char *message = context->message;
  gad_finish(context);
  gad_free_all(context);
  (void)message;
  GAD_ON_ERROR(message);
  errno = error;
}
