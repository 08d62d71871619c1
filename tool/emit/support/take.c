#include <stdint.h>
#include <stdlib.h>
// field: size_t held;

/* Moves on to a chunk with room. A new one outweighs all the others where it can: the C library
   then keeps the whole for the next call, instead of handing it back to the system. */
GAD_NOINLINE static void gad_next_chunk(gad_context *context, gad_arena *arena, size_t bytes) {
  gad_chunk **link = arena->current ? &arena->current->next : &arena->first;
  while (*link && (size_t)((*link)->end - (*link)->start) < bytes) {
    link = &(*link)->next;
  }
  if (!*link) {
    const size_t largest_kept = (size_t)31 << 20;
    size_t size = bytes + 2 * context->held + 32768;
    if (size > largest_kept) {
      size = bytes + context->held / 4 > largest_kept ? bytes + context->held / 4 : largest_kept;
    }
    gad_chunk *chunk = malloc(sizeof *chunk + 64 + size);
    if (!chunk) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    char *start = (char *)(chunk + 1) + (-(uintptr_t)(chunk + 1) & 63);
    if (context->held + size > largest_kept) {
      gad_use_large_pages(start, size);
    }
    *chunk = (gad_chunk){NULL, start, start + size};
    *link = chunk;
    context->held += size;
  }
  arena->current = *link;
  arena->top = arena->current->start;
  arena->room = (size_t)(arena->current->end - arena->top);
}

static inline void *gad_take(gad_context *context, gad_arena *arena, int64_t count, size_t size) {
  if (count > 0 && size && (uint64_t)count > PTRDIFF_MAX / 2 / size) {
    gad_fail(context, ENOMEM, "out of memory");
  }
  size_t bytes = count > 0 && size ? ((size_t)count * size + 63) & ~(size_t)63 : 64;
  if (bytes > arena->room) {
    gad_next_chunk(context, arena, bytes);
  }
  char *block = arena->top;
  arena->top = block + bytes;
  arena->room -= bytes;
  return block;
}
