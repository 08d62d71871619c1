#include <math.h>
/* x / y, but 0 where x is 0 or y is infinite. Dividing by 0 raises no exception. */
static inline TYPE gad_ratio_TYPE(TYPE x, TYPE y) {
  return x == 0 || isinf(y) ? 0 : y == 0 ? x * copysignSUFFIX(INFINITY, y) : x / y;
}
