#include <stdint.h>

/* More bytes than any array has, and safe to add an offset to. */
static inline int64_t gad_endless_room(void) {
  return INT64_MAX / 2;
}
