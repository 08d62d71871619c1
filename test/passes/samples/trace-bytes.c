#include <stdint.h>
#include <string.h>

double as_a_word(int n, const double *x) {
  uint64_t word[n + 1];
  double y;
  memcpy(word, x, sizeof *x);
  memcpy(&y, word + n, sizeof y);
  return y;
}

double no_bytes(const double *x) { return *x; }
