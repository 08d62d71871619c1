#include <stdint.h>
#include <stdlib.h>
#include <string.h>
// field: gad_sizes sizes;
// finish: gad_forget_sizes(&context->sizes);
// free: free(context->sizes.notes);

/* The sizes of blocks, hashed by address. */
typedef struct {
  uintptr_t block;
  size_t bytes;
} gad_note;

typedef struct {
  gad_note *notes;
  size_t count, room;
} gad_sizes;

static gad_note *gad_find_note(const gad_sizes *sizes, uintptr_t block) {
  size_t at = (size_t)(block * 0x9E3779B97F4A7C15ULL >> 32) & (sizes->room - 1);
  while (sizes->notes[at].block && sizes->notes[at].block != block) {
    at = (at + 1) & (sizes->room - 1);
  }
  return &sizes->notes[at];
}

static void gad_forget_sizes(gad_sizes *sizes) {
  if (sizes->count) {
    memset(sizes->notes, 0, sizes->room * sizeof *sizes->notes);
    sizes->count = 0;
  }
}
