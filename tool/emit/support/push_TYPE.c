#include <string.h>

static inline void gad_push_TYPE(gad_context *context, TYPE value) {
  char *top = context->tape_top;
  memcpy(top, &value, sizeof value);
  context->tape_top = top + sizeof value;
}
