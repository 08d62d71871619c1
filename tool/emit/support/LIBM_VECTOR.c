#include <math.h>

static inline TYPE gad_FUNCTION_TYPE(TYPE x) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = FUNCTIONSUFFIX(x[lane]);
  }
  return x;
}
