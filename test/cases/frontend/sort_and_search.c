/* qsort of structs through a cast comparator, with ties, then bsearch.
 * x: 0.7 -0.4 1.3 0.25
 * value: 202.95539062500004
 * gradient: 307.6978125 -7.629375 299.49328125 4.33875
 */
#include <stdlib.h>
struct point { int group; double weight; const double *source; };
static int by_group(const struct point *a, const struct point *b) { return a->group - b->group; }
static int rising(const void *a, const void *b) { return (*(double *)a > *(double *)b) - (*(double *)a < *(double *)b); }
double f(int n, const double *x) {
  struct point points[7];
  double values[7], s = 0;
  for (int i = 0; i < 7; i++) {
    points[i] = (struct point){(5 * i) % 7, x[i % n] * (i + 1), x + i % n};
    values[i] = points[i].weight * x[0];
  }
  qsort(points, 7, sizeof *points, (int (*)(const void *, const void *))by_group);
  qsort(values, 7, sizeof *values, rising);
  for (int i = 0; i < 7; i++) s = 0.5 * s + points[i].weight * *points[i].source + values[i] * i;
  const struct point *found = bsearch(&(struct point){.group = 3}, points, 7, sizeof *points, (int (*)(const void *, const void *))by_group);
  return s * found->weight;
}
