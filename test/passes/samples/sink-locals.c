#include <stdlib.h>

double tested(int n, double a) {
  double *block = malloc(n * sizeof *block);
  if (!block) return 0;
  block[n - 1] = a;
  a = block[0];
  free(block);
  return a;
}
