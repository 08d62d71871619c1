#include <math.h>
/* x / y, but 0 where x is 0 or y is infinite. Dividing by 0 raises no exception. */
static inline TYPE gad_ratio_TYPE(TYPE x, TYPE y) {
  gad_BITS is_silent = (x == 0) | (gad_fabs_TYPE(y) == (ELEMENT)INFINITY);
  gad_BITS is_pole = y == 0;
  TYPE infinity = gad_copysign_TYPE(gad_splat_TYPE(INFINITY), y);
  gad_BITS at_pole = (gad_BITS)(x * (TYPE)(is_silent | (gad_BITS)infinity));
  gad_BITS quotient = (gad_BITS)(x / (TYPE)(is_silent | is_pole | (gad_BITS)y));
  return (TYPE)(~is_silent & ((is_pole & at_pole) | (~is_pole & quotient)));
}
