/* Heap blocks that move to the workspace keep what `malloc` gave them: room past a struct's last
 * member, and alignment for any type.
 * x: 0.7 -0.4 0.9
 * value: -0.13899149803309735
 * gradient: -1.534104067 2.1122764164 -0.65751937721
 */
#include <math.h>
#include <stdlib.h>

enum { COUNT = 41 };

struct vector {
  long length;
  double items[1];
};

static struct vector *new_vector(int shift, int n, const double *x) {
  struct vector *vector = malloc(sizeof *vector + (COUNT - 1) * sizeof(double));
  vector->length = COUNT;
  for (int j = 0; j < COUNT; j++) vector->items[j] = x[(shift + j) % n];
  return vector;
}

double f(int n, const double *x) {
  struct vector *lone = new_vector(0, n, x), *vectors[COUNT];
  int *tagged[COUNT];
  for (int i = 0; i < COUNT; i++) {
    vectors[i] = new_vector(i, n, x);
    tagged[i] = malloc(5 * sizeof(int));
  }
  for (int i = 0; i < COUNT; i++) {
    tagged[i][4] = i / 2;
    *(double *)tagged[i] = x[i % n] * i / COUNT;
  }
  double total = 0;
  for (int i = 0; i < COUNT; i++) {
    total = sin(total) + lone->items[i] * lone->items[COUNT - 1 - i] +
            vectors[tagged[i][4]]->items[i] * *(double *)tagged[i];
  }
  for (int i = 0; i < COUNT; i++) {
    free(vectors[i]);
    free(tagged[i]);
  }
  free(lone);
  return total;
}
