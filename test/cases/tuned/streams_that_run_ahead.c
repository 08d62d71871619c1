/* A generator, an offset and a clock pass from each iteration to the next, and are read afterwards.
 * The first loop is longer than one batch.
 * x: 0.7 -0.4 0.9
 * value: 190.47312606907784
 * gradient: 267.73965841 -3.0996475378 4.7229102279
 */
#include <math.h>
#include <stdint.h>

uint64_t seeds[2];

static double draw(void) {
  uint64_t a = seeds[0], b = seeds[1];
  a ^= a << 23;
  seeds[0] = b;
  seeds[1] = a ^ b ^ a >> 17;
  return (seeds[1] + b) * 0x1p-64;
}

double f(int n, const double *x) {
  seeds[0] = 0x123456789abcdef;
  seeds[1] = 0xfedcba987654321;
  double sum = 0, clock = 0;
  for (int i = 5; i < 5477 * n; i++) sum += 1e-3 * sin(x[0] * draw()) * exp(x[1] * cos(i)) * erf(i);
  int groups = 12 * n + 1, length[groups], offset = 0;
  for (int g = 0; g < groups; g++) length[g] = g * g % 5;
  for (int g = 0; g < groups; g++) {
    double state = x[2];
    for (int j = 0; j < length[g]; j++) state = cos(state * x[(offset + j) % n] + clock);
    sum += state;
    offset += length[g];
    clock += 0.1;
  }
  return sum * draw() + x[0] * offset * clock;
}
