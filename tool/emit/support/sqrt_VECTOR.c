#include <math.h>

static inline TYPE gad_sqrt_TYPE(TYPE x) {
#ifdef GAD_X86_TYPE
  return GAD_X86_TYPE(sqrt)(x);
#else
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = sqrtSUFFIX(x[lane]);
  }
  return x;
#endif
}
