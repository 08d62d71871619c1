#include <stdlib.h>

/* Returns `items`, moved if need be so that it has room for `count` of them. */
static void *gad_grown(gad_context *context, void *items, size_t *room, size_t count, size_t size) {
  if (count > *room) {
    items = count <= (size_t)-1 / 4 / size ? realloc(items, 2 * count * size) : NULL;
    if (!items) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    *room = 2 * count;
  }
  return items;
}
