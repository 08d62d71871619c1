#include <math.h>
static inline TYPE gad_FUNCTION_TYPE(PARAMETERS(TYPE #)) {
  for (int lane = 0; lane < COUNT; lane++) {
    x[lane] = LIBRARYSUFFIX(PARAMETERS(#[lane]));
  }
  return x;
}
