#include <math.h>

static inline TYPE gad_FUNCTION_TYPE(TYPE x, TYPE y) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = FUNCTIONSUFFIX(x[lane], y[lane]);
  }
  return x;
}
