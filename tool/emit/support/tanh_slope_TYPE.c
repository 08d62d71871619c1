#include <math.h>
/* d times the slope of t = tanh(x). Far out, 1 - t * t would have lost its digits. */
static inline TYPE gad_tanh_slope_TYPE(TYPE d, TYPE x, TYPE t) {
  TYPE slope = 1 - t * t;
  if (d == 0 || t != t || slope > (sizeof t == 4 ? 0x1p-4f : 0x1p-10f)) {
    return d == 0 ? 0 : d * slope;
  }
  TYPE tail = expSUFFIX(-fabsSUFFIX(x));
  TYPE root = 2 * tail / (1 + tail * tail);
  return root == 0 ? 0 : d * root * root;
}
