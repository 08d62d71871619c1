/* The comparison truncates, so near values tie, and the outcome rests on how glibc merges.
 * x: 0.71 0.23 0.94 0.37 0.58 0.12 0.83 0.46 0.65 0.29 0.52
 * value: 33.37
 * gradient: 3 0 7 1 4 2 8 5 9 6 10
 */
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) {
  return 3.1 * (*(const double *)a - *(const double *)b);
}

double f(int n, const double *x) {
  double sorted[n], total = 0;
  memcpy(sorted, x, sizeof sorted);
  qsort(sorted, n, sizeof *sorted, compare);
  for (int i = 0; i < n; i++)
    total += i * sorted[i];
  return total;
}
