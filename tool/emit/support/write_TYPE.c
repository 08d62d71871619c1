#include <string.h>

static inline void gad_write_TYPE(void *address, TYPE value) {
  memcpy(address, &value, sizeof value);
}
