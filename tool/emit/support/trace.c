#include <stdint.h>
#include <stdlib.h>
#include <string.h>
// field: gad_trace trace;
// free: free(context->trace.pages);
// free: free(context->trace.tags);
// free: free(context->trace.words);
// free: free(context->trace.watched);

/* Where the bytes of floats and pointers are, in memory that the source also treats as integers.
   Each byte has a tag. That of a scalar's byte is number << 8 | kind << 4 | position. A scalar gets
   a number when its bytes are first read, and is then held under it, with its derivative. */
enum { GAD_UNSEEN, GAD_PLAIN, GAD_SPOILED, GAD_PAGE = 256 };

typedef struct {
  uintptr_t key; /* Its address, plus one. */
  size_t start;  /* Of its tags. */
} gad_page;

typedef struct {
  gad_page *pages, last_page;
  uint64_t *tags, *words;
  size_t page_count, page_room, tag_room, word_count, word_room;
  uintptr_t *watched;
  size_t watched_count, watched_room;
  uint64_t numbers[5]; /* The last, for each kind. */
  int64_t last_word;
  int64_t due[16]; /* Scalars to hold or to put back: number << 16 | offset + 128 << 8 | kind. */
  int due_count, next_due;
} gad_trace;

static inline size_t gad_kind_size(uint64_t kind) {
  return kind == 1   ? sizeof(float)
         : kind == 2 ? sizeof(double)
         : kind == 3 ? sizeof(long double)
                     : sizeof(void *);
}

static inline gad_page *gad_find_page(const gad_trace *trace, uintptr_t key) {
  size_t at = (size_t)(key * 0x9E3779B97F4A7C15ULL >> 32) & (trace->page_room - 1);
  while (trace->pages[at].key && trace->pages[at].key != key) {
    at = (at + 1) & (trace->page_room - 1);
  }
  return &trace->pages[at];
}

/* Null if nothing near that byte has a tag. */
static inline uint64_t *gad_find_tag(gad_trace *trace, uintptr_t address) {
  uintptr_t key = address - address % GAD_PAGE + 1;
  if (trace->last_page.key != key && trace->page_count) {
    trace->last_page = *gad_find_page(trace, key);
  }
  return trace->last_page.key == key ? trace->tags + trace->last_page.start + address % GAD_PAGE
                                     : NULL;
}

static inline uint64_t gad_tag_at(gad_trace *trace, uintptr_t address) {
  const uint64_t *tag = gad_find_tag(trace, address);
  return tag ? *tag : (uint64_t)GAD_UNSEEN;
}

/* Whether the scalar whose first byte has the tag `first` lies at `start`, whole and in order. */
static inline int gad_is_intact(gad_trace *trace, uintptr_t start, uint64_t first) {
  size_t at = gad_kind_size(first >> 4 & 15);
  while (at && gad_tag_at(trace, start + at - 1) == first + at - 1) {
    at--;
  }
  return !at;
}

static inline void gad_add_due(gad_trace *trace, uint64_t tag, uintptr_t offset) {
  trace->due[trace->due_count++] =
      (int64_t)(tag >> 8 << 16 | (uint64_t)((offset + 128) & 255) << 8 | (tag >> 4 & 15));
}
