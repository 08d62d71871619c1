#include <stddef.h>
#include <stdint.h>

/* An array of the caller's, and where the call touches it. A derivative is touched where its
 * original is, but `shift` bytes further on. */
typedef struct gad_span {
  gad_range hull;
  struct gad_span *original;
  uint64_t shift;
  /* For each earlier span: 'X' if they must not overlap, and 'A' if their originals must overlap
   * alike. A small letter asks only for a closer look. */
  const char *rules, *message;
  int is_whole;     /* All of the hull counts as touched. */
  gad_range stripe; /* With a period, it is touched only here, and at each multiple. */
  int64_t period;
  gad_range contested, clear; /* Others may lie within the first, but not within the second. */
  gad_range latest;           /* The touches that have yet to be listed. */
  const void *row;
  size_t first, end; /* In the sorted list. */
} gad_span;
