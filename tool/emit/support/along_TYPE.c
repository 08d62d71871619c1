#include <math.h>
/* d * x / length, but 0 at the origin. */
static inline TYPE gad_along_TYPE(TYPE d, TYPE x, TYPE length) {
  if (d == 0 || x == 0 || length == 0) {
    return 0;
  }
  if (isinf(length)) {
    return isinf(x) ? (x > 0 ? d : -d) : 0;
  }
  TYPE part = x / length;
  return isgreater(length, 1) && isless(fabsSUFFIX(part), 0x1p-100f) && isgreater(fabsSUFFIX(d), 1)
             ? d / length * x
             : d * part;
}
