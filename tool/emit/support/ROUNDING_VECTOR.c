#include <math.h>

static inline TYPE gad_FUNCTION_TYPE(TYPE x) {
#if defined GAD_X86_TYPE && WIDTH * COUNT == 64
  return _mm512_roundscale_PACKED(x, DETAIL | _MM_FROUND_NO_EXC);
#elif defined GAD_X86_TYPE && defined __SSE4_1__
  return GAD_X86_TYPE(round)(x, DETAIL | _MM_FROUND_NO_EXC);
#else
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = FUNCTIONSUFFIX(x[lane]);
  }
  return x;
#endif
}
