#include <string.h>
// field: char *tape, *tape_top, *tape_end;

static inline TYPE gad_pop_TYPE(gad_context *context) {
  TYPE value;
  context->tape_top -= sizeof value;
  memcpy(&value, context->tape_top, sizeof value);
  return value;
}
