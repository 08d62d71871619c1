// Arena allocation, and growable lists that live in an arena.
#ifndef GADC_IR_ARENA_H
#define GADC_IR_ARENA_H

#include <stdarg.h>
#include <stddef.h>

// Zero-initialise one to start. Running out of memory ends the process with a message.
typedef struct {
  struct ArenaBlock *blocks;
  char *next, *end;
} Arena;

// The memory is zeroed and aligned for any type.
void *arena_allocate(Arena *arena, size_t size);
char *arena_format(Arena *arena, const char *format, ...) __attribute__((format(printf, 2, 3)));
char *arena_format_list(Arena *arena, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
void arena_release(Arena *arena);

#define NEW(arena, Type) ((Type *)arena_allocate(arena, sizeof(Type)))
#define NEW_ARRAY(arena, Type, count) ((Type *)arena_allocate(arena, sizeof(Type) * (count)))

#define LIST(Type)                                                                                 \
  struct {                                                                                         \
    Type *items; /* NOLINT(bugprone-macro-parentheses): a type cannot be bracketed */              \
    size_t count, capacity;                                                                        \
  }

// Returns `items`, moved if need be so that it has room for one more.
void *list_make_room(Arena *arena, void *items, size_t count, size_t *capacity, size_t item_size);

// `list` is evaluated more than once, and `item` must not add to the same list.
#define APPEND(arena, list, item)                                                                  \
  do {                                                                                             \
    (list).items =                                                                                 \
        list_make_room(arena, (list).items, (list).count, &(list).capacity, sizeof *(list).items); \
    (list).items[(list).count] = (item);                                                           \
    (list).count++;                                                                                \
  } while (0)

#define EACH(index, list) for (size_t index = 0; (index) < (list).count; (index)++)

typedef LIST(const char *) StringList;

#endif
