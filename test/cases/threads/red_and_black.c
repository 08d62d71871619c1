/* The reverse of a red-black sweep adds to cells that two threads would share.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: 1.088331159373885
 * gradient: -0.033085124877 0.10590271645 -0.05996317859
 */
#include <math.h>
#include <stdlib.h>

double f(int n, const double *x) {
  int half = 9001 * n;
  double *u = malloc((2 * half + 1) * sizeof *u), total = 0;
  for (int i = 0; i <= 2 * half; i++) u[i] = sin(x[i % n] + 0.001 * i);
  for (int i = 0; i < half; i++) u[2 * i + 1] = tanh(u[2 * i] + u[2 * i + 2]);
  for (int i = 0; i <= 2 * half; i++) total += u[i] * u[i];
  free(u);
  return total / half;
}
