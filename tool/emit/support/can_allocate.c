#include <stdint.h>
#include <stdlib.h>

/* Whether the source's malloc would succeed. The block itself comes from the workspace. */
static inline int gad_can_allocate(uint64_t bytes) {
  if (bytes < (uint64_t)1 << 30) {
    return 1;
  }
  void *volatile trial = bytes <= PTRDIFF_MAX ? malloc((size_t)bytes) : NULL;
  int succeeds = trial != NULL;
  free(trial);
  return succeeds;
}
