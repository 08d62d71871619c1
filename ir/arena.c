#include "ir/arena.h"

#include <stdalign.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/message.h"

#ifdef GADC_EXACT_ARENAS // Each allocation is a block, so that a sanitizer sees where it ends.
enum { SMALLEST_BLOCK = 0, LARGEST_BLOCK = 0, GRAIN = 1 };
#else
enum { SMALLEST_BLOCK = 1 << 12, LARGEST_BLOCK = 1 << 20, GRAIN = alignof(max_align_t) };
#endif

struct ArenaBlock {
  struct ArenaBlock *previous;
  size_t size;
  max_align_t data[];
};

static void add_block(Arena *arena, size_t needed) {
  size_t size = arena->blocks ? 2 * arena->blocks->size : SMALLEST_BLOCK;
  size = size > LARGEST_BLOCK ? LARGEST_BLOCK : size;
  size = size < needed ? needed : size;
  struct ArenaBlock *block = require_memory(calloc(1, sizeof *block + size));
  block->previous = arena->blocks;
  block->size = size;
  arena->blocks = block;
  arena->next = (char *)block->data;
  arena->end = arena->next + size;
}

void *arena_allocate(Arena *arena, size_t size) {
  size = (size + GRAIN - 1) / GRAIN * GRAIN;
  if (!arena->blocks || (size_t)(arena->end - arena->next) < size) {
    add_block(arena, size);
  }
  void *memory = arena->next;
  arena->next += size;
  return memory;
}

char *arena_format_list(Arena *arena, const char *format, va_list arguments) {
  va_list again;
  va_copy(again, arguments);
  size_t size = (size_t)vsnprintf(NULL, 0, format, arguments) + 1;
  char *text = arena_allocate(arena, size);
  vsnprintf(text, size, format, again);
  va_end(again);
  return text;
}

char *arena_format(Arena *arena, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  char *text = arena_format_list(arena, format, arguments);
  va_end(arguments);
  return text;
}

void arena_release(Arena *arena) {
  while (arena->blocks) {
    struct ArenaBlock *block = arena->blocks;
    arena->blocks = block->previous;
    free(block);
  }
  *arena = (Arena){0};
}

void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size) {
  if (count < *capacity) {
    return items;
  }
  *capacity = count ? 2 * count : 2;
  void *moved = arena_allocate(arena, *capacity * item_size);
  return count ? memcpy(moved, items, count * item_size) : moved;
}
