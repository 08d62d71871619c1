/* Integers whose width or sign differs between targets, in a loop that runs in lanes.
 * x: 0.5 1.5 -0.25 2 0.75 1 -1 0.125 3 0.25
 * value: 317.984375
 * gradient: 6 15 -4 44 18 38 -16 6.75 150 12.5
 */
#include <stddef.h>
#include <stdint.h>

double f(int n, const double *x) {
  double sum = 0;
  for (long i = 0; i < n; i++) {
    uint64_t wide = (uint64_t)(i + 1) * 0x9e3779b97f4a7c15U;
    unsigned long native = (unsigned long)(i + 1) * 0x9e3779b9UL;
    char small = (char)(i * 50);
    double weight = (double)(wide >> 61) + (double)(native >> 30) + small / 64;
    sum += (x[i] > 0 ? weight : (double)sizeof(size_t)) * x[i] * x[i];
  }
  return sum;
}
