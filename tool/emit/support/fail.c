#include <errno.h>
#include <setjmp.h>
// field: int error;
// field: const char *message;
// field: jmp_buf escape;
// silence: -Wunused-function

static _Noreturn void gad_fail(gad_context *context, int error, const char *message) {
  context->error = error;
  context->message = message;
  longjmp(context->escape, 1);
}

static void gad_finish(gad_context *context);
static void gad_free_all(gad_context *context);
