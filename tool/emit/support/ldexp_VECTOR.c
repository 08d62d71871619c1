#include <math.h>

static inline TYPE gad_ldexp_TYPE(TYPE x, TYPE y) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = ldexpSUFFIX(x[lane], gad_whole(y[lane]));
  }
  return x;
}
