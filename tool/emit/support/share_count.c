#include <limits.h>
#include <stdint.h>

/* One share for each thread, while each gets `least` iterations. A long loop has up to four for
   each, so that a thread that is held up, or has the dearer iterations, can take fewer. */
static inline int gad_share_count(int64_t iterations, int64_t least, int is_uneven) {
  int64_t wanted = iterations / least;
  int threads = gad_most_threads(wanted < 1 ? 1 : wanted < INT_MAX ? (int)wanted : INT_MAX);
  int64_t rounds = threads > 1 ? wanted / threads / (is_uneven ? 1 : 4) : 1;
  return threads * (rounds < 1 ? 1 : rounds < 4 ? (int)rounds : 4);
}
