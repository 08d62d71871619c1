#include <stdint.h>
#include <string.h>

/* Read as a double, an address would be subnormal, which computed numbers hardly ever are. */
static inline int gad_holds_pointer(const void *address) {
  uint64_t word;
  memcpy(&word, address, sizeof word);
  return word >= 4096 && word >> 52 == 0;
}
