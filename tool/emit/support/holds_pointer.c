#include <stdint.h>
#include <string.h>

/* Read as a double, an address would be subnormal, which computed numbers hardly ever are. */
static inline int gad_holds_pointer(const void *address) {
  uint64_t word;
  _Static_assert(sizeof address == sizeof word,
                 "a copied union is told to hold a pointer or a double only on 64-bit targets: "
                 "copy the member that is in use instead");
  memcpy(&word, address, sizeof word);
  return word >= 4096 && word >> 52 == 0;
}
