/* A loop that is independent only if its ranges turn out to be apart.
 * sizes: n=203 shift=203
 * sizes: n=203 shift=1
 * sizes: n=203 shift=0
 * wrt: x[n] gain[1]
 */
#include <math.h>
#include <stdlib.h>

double shifted_copy(int n, int shift, const double *x, const double *gain) {
  double *cells = calloc(2 * n, sizeof *cells);
  double *target = shift ? cells + shift : cells;
  for (int i = 0; i < n; i++) {
    cells[i] = x[i];
  }
  for (int i = 0; i < n; i++) {
    target[i] = sin(gain[0] * cells[i]) + x[i];
  }
  double sum = 0;
  for (int i = 0; i < 2 * n; i++) {
    sum += cells[i] * cells[i];
  }
  free(cells);
  return sum;
}
