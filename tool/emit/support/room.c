#include <stdint.h>

/* `room`, or the bytes from `start` up to `other` if they are fewer. */
static inline int64_t gad_room(int64_t room, const void *start, const void *other,
                               int64_t other_bytes) {
  int64_t gap = (intptr_t)((uintptr_t)other - (uintptr_t)start);
  return other && other_bytes > 0 && gap > -other_bytes && gap < room ? (gap > 0 ? gap : 0) : room;
}
