#include <math.h>

static inline TYPE gad_fma_TYPE(TYPE x, TYPE y, TYPE z) {
#if defined GAD_X86_TYPE && defined __FMA__
  return GAD_X86_TYPE(fmadd)(x, y, z);
#else
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = fmaSUFFIX(x[lane], y[lane], z[lane]);
  }
  return x;
#endif
}
