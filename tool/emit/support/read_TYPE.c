#include <string.h>

static inline TYPE gad_read_TYPE(const void *address) {
  TYPE value;
  memcpy(&value, address, sizeof value);
  return value;
}
