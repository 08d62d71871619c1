#include <string.h>

static __attribute__((noinline)) void move(void *to, const void *from, size_t bytes) {
  memcpy(to, from, bytes);
}
double through_void(int n, const double *x) {
  double y[n];
  move(y, x, sizeof y);
  return y[0];
}
