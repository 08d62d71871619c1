#include <stdlib.h>

/* A bump allocator over a list of chunks, which it keeps until the context ends. */
typedef struct gad_chunk {
  struct gad_chunk *next;
  char *start, *end;
} gad_chunk;

typedef struct {
  char *top;
  size_t room;
  gad_chunk *first, *current;
} gad_arena;

static void gad_arena_free(gad_arena *arena) {
  for (gad_chunk *chunk = arena->first, *next; chunk; chunk = next) {
    next = chunk->next;
    free(chunk);
  }
}
