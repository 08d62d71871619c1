/* A trip count and an allocation that depend on the data, and a loop that runs until it settles.
 * sizes: n=211
 * wrt: x[n]
 */
#include <math.h>
#include <stdlib.h>

double counted_on_device(int n, const double *x) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    count += x[i] > 0;
  }
  double *squares = malloc(count * sizeof *squares);
  for (int i = 0; i < count; i++) {
    squares[i] = x[i] * x[i];
  }
  double target = 0;
  for (int i = 0; i < count; i++) {
    target += squares[i] * squares[count - 1 - i];
  }
  free(squares);
  double root = 1;
  while (fabs(root * root - target) > 1e-3) {
    root += 0.002 * (target / root - root);
  }
  return root;
}
