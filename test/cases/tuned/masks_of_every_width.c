/* Integers of each width, and pointers, are compared and chosen between in lanes.
 * x: 0.7 -1.3 2.1
 * value: 11048.898640347608
 * gradient: -29252.584321 -12334.183772 1391.4521736
 */
#include <math.h>

enum { COUNT = 67 };

double f(int n, const double *x) {
  signed char bytes[COUNT];
  unsigned short shorts[COUNT];
  int is_valid[COUNT];
  long longs[COUNT];
  unsigned long long wide[COUNT];
  const double *chosen[COUNT];
  float singles[COUNT];
  for (int i = 0; i < COUNT; i++) {
    bytes[i] = i % 7 - 3, shorts[i] = 1000 * (i % 5), is_valid[i] = i % 3 != 1;
    longs[i] = 11 - i % 23, wide[i] = (unsigned long long)(i % 4) << 40;
    chosen[i] = i % 5 ? x + i % n : 0, singles[i] = 0.25f * (i % 9);
  }
  double sum = 0;
  for (int i = 0; i < COUNT; i++) {
    double term = sin(x[0] * i);
    if (is_valid[i]) term += x[1] * singles[i];
    if (bytes[i] < 0) term *= x[2] + (longs[i] > 0 ? longs[i] : -2 * longs[i]);
    if (shorts[i] > 1500 || wide[i] > 1ULL << 40) term += exp(x[1]) * wide[i] * 0x1p-40;
    if (chosen[i]) term += *chosen[i] * x[0];
    sum += term * term;
  }
  return sum;
}
