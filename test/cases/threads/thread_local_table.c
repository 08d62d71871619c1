/* Other threads must not read their own copy of a thread-local table.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: 7.294942710248354
 * gradient: -0.18269154567 2.5367703828 -0.77484198532
 */
#include <math.h>

_Thread_local double weights[4];

double f(int n, const double *x) {
  double total = 0;
  for (int i = 0; i < 4; i++) weights[i] = 1 + i * n;
  for (int i = 0; i < 9001 * n; i++) total += weights[i % 4] * sin(x[i % n] + 0.001 * i);
  return total / 1000;
}
