#include <stdlib.h>

double freed(int n, double a) {
  double *block = malloc(n * sizeof *block);
  block[n - 1] = a;
  a = block[0];
  free(block);
  return a;
}

int *kept;
double escapes(int n, double a) { kept = malloc(n); return a; }
