// What the fuzzers of gadc's readers share.
#ifndef GADC_TEST_FUZZ_HARNESS_H
#define GADC_TEST_FUZZ_HARNESS_H

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "diagnostics/diagnostics.h"
#include "ir/arena.h"

// NOLINTNEXTLINE(readability-identifier-naming): libFuzzer calls it by this name.
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);

static inline void require(bool holds, const char *claim) {
  if (!holds) {
    fprintf(stderr, "It is not true that %s.\n", claim);
    abort();
  }
}

static inline char *as_text(Arena *arena, const uint8_t *bytes, size_t size) {
  return memcpy(arena_allocate(arena, size + 1), bytes, size);
}

// Renders the messages, which quote the input, and releases everything.
static inline void finish(bool is_read, Arena *arena, Diagnostics *diagnostics) {
  require(is_read == (diagnostics_error_count(diagnostics) == 0), "only a refusal has an error");
  FILE *sink = fopen("/dev/null", "w");
  require(sink, "/dev/null can be written");
  diagnostics_render(diagnostics, DIAGNOSTICS_TEXT, sink);
  diagnostics_render(diagnostics, DIAGNOSTICS_SARIF, sink);
  fclose(sink);
  diagnostics_destroy(diagnostics);
  arena_release(arena);
}

#endif
