#include <stdint.h>

static inline int gad_chunk_holds(const gad_chunk *chunk, const void *mark) {
  return (uintptr_t)mark - (uintptr_t)chunk->start <= (size_t)(chunk->end - chunk->start);
}

/* Gives back all that was taken since `mark` was the top; null is the very start. */
static inline void gad_rewind(gad_arena *arena, void *mark) {
  gad_chunk *chunk = arena->current;
  if (!chunk || !gad_chunk_holds(chunk, mark)) {
    for (chunk = arena->first; mark && !gad_chunk_holds(chunk, mark);) {
      chunk = chunk->next;
    }
    arena->current = chunk;
  }
  if (chunk) {
    arena->top = mark ? mark : chunk->start;
    arena->room = (size_t)(chunk->end - arena->top);
  }
}
