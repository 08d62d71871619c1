// Tags that follow the bytes of floats. See tool/simplify/byte_tracing.h.

// piece: trace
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

// piece: trace_forget
/* New memory must not keep the tags of what was there before. */
static void gad_trace_forget(gad_context *context, void *memory, size_t size) {
  for (uintptr_t address = (uintptr_t)memory; memory && size;) {
    size_t rest = GAD_PAGE - address % GAD_PAGE;
    size_t count = size < rest ? size : rest;
    uint64_t *tags = gad_find_tag(&context->trace, address);
    if (tags) {
      memset(tags, 0, count * sizeof *tags);
    }
    address += count;
    size -= count;
  }
}

// piece: trace_has_broken_result
/* Whether a watched byte was computed, or lies in a scalar that is not whole. */
static int gad_trace_has_broken_result(gad_context *context) {
  gad_trace *trace = &context->trace;
  for (size_t index = 0; index < trace->watched_count; index++) {
    uintptr_t address = trace->watched[index];
    for (uintptr_t beside = address - 1; beside <= address + 1; beside++) {
      uint64_t tag = gad_tag_at(trace, beside);
      uintptr_t start = beside - (uintptr_t)(tag & 15);
      if (tag > GAD_SPOILED ? address - start < gad_kind_size(tag >> 4 & 15) &&
                                  !gad_is_intact(trace, start, tag - (tag & 15))
                            : tag == GAD_SPOILED && beside == address) {
        return 1;
      }
    }
  }
  return 0;
}

// piece: trace_is_broken
/* Whether these bytes have something of a derivative, but are not one whole scalar of this kind. A
   negative kind says that bytes which the call has not written may have a derivative too. */
static int gad_trace_is_broken(gad_context *context, const void *memory, int kind) {
  gad_trace *trace = &context->trace;
  uintptr_t address = (uintptr_t)memory;
  uint64_t first = gad_tag_at(trace, address);
  if (first > GAD_SPOILED) {
    return (first & 255) != (uint64_t)abs(kind) << 4 || !gad_is_intact(trace, address, first);
  }
  for (size_t at = 0; at < gad_kind_size((uint64_t)abs(kind)); at++) {
    uint64_t tag = gad_tag_at(trace, address + at);
    if (tag > GAD_PLAIN || (kind < 0 && tag != first)) {
      return 1;
    }
  }
  return 0;
}

// piece: trace_mark
/* Notes a new scalar of this kind, or for 0 bytes that have no derivative. */
static void gad_trace_mark(gad_context *context, const void *memory, size_t size, int kind) {
  for (size_t at = 0; at < size; at++) {
    *gad_trace_tag(context, (uintptr_t)memory + at) =
        kind ? ((uint64_t)kind << 4) + at : (uint64_t)GAD_PLAIN;
  }
}

// piece: trace_next
static inline int64_t gad_trace_next(gad_context *context) {
  gad_trace *trace = &context->trace;
  return trace->next_due < trace->due_count ? trace->due[trace->next_due++] : 0;
}

// piece: trace_read
/* Keeps the tags of these bytes as a word, and numbers the scalars that they are part of. Bytes
   that the call has not written belong to the caller's floats of `outside_kind`, if that is one. */
static void gad_trace_read(gad_context *context, const void *memory, size_t size,
                           int outside_kind) {
  gad_trace *trace = &context->trace;
  trace->words = gad_grown(context, trace->words, &trace->word_room, trace->word_count + size,
                           sizeof *trace->words);
  trace->last_word = trace->due_count = trace->next_due = 0;
  for (size_t at = 0; at < size; at++) {
    uintptr_t address = (uintptr_t)memory + at;
    uint64_t tag = gad_tag_at(trace, address);
    if (tag == GAD_UNSEEN && outside_kind) {
      size_t width = gad_kind_size((uint64_t)outside_kind);
      uintptr_t start = address - address % width;
      for (size_t part = 0; part < width; part++) {
        uint64_t *unseen = gad_trace_tag(context, start + part);
        *unseen = *unseen ? *unseen : ((uint64_t)outside_kind << 4) + part;
      }
      tag = gad_tag_at(trace, address);
    }
    if (tag > GAD_SPOILED && tag < 256) {
      uint64_t position = tag & 15;
      uintptr_t start = address - (uintptr_t)position;
      if (gad_is_intact(trace, start, tag - position)) {
        tag |= ++trace->numbers[tag >> 4] << 8;
        for (size_t part = 0; part < gad_kind_size(tag >> 4 & 15); part++) {
          *gad_trace_tag(context, start + part) = tag - position + part;
        }
        gad_add_due(trace, tag, start - (uintptr_t)memory);
      } else {
        tag = GAD_SPOILED;
      }
    }
    trace->words[trace->word_count + at] = tag ? tag : (uint64_t)GAD_PLAIN;
    trace->last_word |= tag > GAD_PLAIN;
  }
  if (trace->last_word) {
    trace->last_word = (int64_t)(trace->word_count << 5 | size);
    trace->word_count += size;
  }
}

// piece: trace_start
static void gad_trace_start(gad_context *context) {
  gad_trace *trace = &context->trace;
  if (trace->page_count) {
    memset(trace->pages, 0, trace->page_room * sizeof *trace->pages);
  }
  memset(trace->numbers, 0, sizeof trace->numbers);
  trace->page_count = trace->word_count = trace->watched_count = trace->last_page.key = 0;
}

// piece: trace_tag
static inline uint64_t *gad_trace_tag(gad_context *context, uintptr_t address) {
  gad_trace *trace = &context->trace;
  uint64_t *tag = gad_find_tag(trace, address);
  if (tag) {
    return tag;
  }
  if (2 * trace->page_count >= trace->page_room) {
    gad_page *old = trace->pages;
    size_t old_room = trace->page_room;
    gad_page *larger = calloc(old_room ? 2 * old_room : 16, sizeof *larger);
    if (!larger) {
      gad_fail(context, ENOMEM, "out of memory");
    }
    trace->pages = larger;
    trace->page_room = old_room ? 2 * old_room : 16;
    for (size_t at = 0; at < old_room; at++) {
      if (old[at].key) {
        *gad_find_page(trace, old[at].key) = old[at];
      }
    }
    free(old);
  }
  gad_page page = {address - address % GAD_PAGE + 1, trace->page_count * GAD_PAGE};
  trace->tags =
      gad_grown(context, trace->tags, &trace->tag_room, page.start + GAD_PAGE, sizeof *tag);
  memset(trace->tags + page.start, 0, GAD_PAGE * sizeof *tag);
  *gad_find_page(trace, page.key) = page;
  trace->page_count++;
  return trace->tags + page.start + address % GAD_PAGE;
}

// piece: trace_watch
/* Notes bytes of a result, which no load may come to check. */
static void gad_trace_watch(gad_context *context, const void *memory, size_t size) {
  gad_trace *trace = &context->trace;
  trace->watched = gad_grown(context, trace->watched, &trace->watched_room,
                             trace->watched_count + size, sizeof *trace->watched);
  for (size_t at = 0; at < size; at++) {
    trace->watched[trace->watched_count++] = (uintptr_t)memory + at;
  }
}

// piece: trace_word
/* Names the word that was read last: its place << 5 | its size, or 0 if it has only plain bytes. */
static inline int64_t gad_trace_word(gad_context *context) {
  const gad_trace *trace = &context->trace;
  return trace->last_word;
}

// piece: trace_write
/* Gives these bytes the tags of a word, and finds the scalars that are whole again by that. A word
   of another size was computed from, and a negative one stands for a new scalar of that kind. */
static void gad_trace_write(gad_context *context, const void *memory, size_t size, int64_t word) {
  gad_trace *trace = &context->trace;
  trace->due_count = trace->next_due = 0;
  if (word <= 0) {
    gad_trace_mark(context, memory, size, (int)-word);
    return;
  }
  uintptr_t address = (uintptr_t)memory;
  for (size_t at = 0; at < size; at++) {
    *gad_trace_tag(context, address + at) = (size_t)(word & 31) == size
                                                ? trace->words[(size_t)(word >> 5) + at]
                                                : (uint64_t)GAD_SPOILED;
  }
  for (size_t at = 0; at < size; at++) {
    uint64_t tag = gad_tag_at(trace, address + at);
    uintptr_t position = tag & 15;
    if (tag > GAD_SPOILED && (!at || !position) &&
        gad_is_intact(trace, address + at - position, tag - position)) {
      gad_add_due(trace, tag, at - position);
    }
  }
}
