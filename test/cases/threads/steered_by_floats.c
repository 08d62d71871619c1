/* Floats decide which adjoints are added to: by a search's winner, by a branch that guards
 * indices which are far out of range, and by how long an iteration runs.
 * flags: -fopenmp
 * x: 0.7 -0.4 0.9
 * value: 2.9570480603526583
 * gradient: 0.22744433841 0.28995267781 -0.043852019132
 */
#include <math.h>
#include <stdlib.h>

double f(int n, const double *x) {
  int count = 4001 * n, *pick = malloc(count * sizeof *pick), *wild = malloc(count * sizeof *wild);
  double *data = malloc(count * sizeof *data), nearest_sum = 0, picked = 0, guarded = 0, roots = 0;
  for (int i = 0; i < count; i++) {
    data[i] = (i * 37 % 101) / 50.0 - 1.003;
    pick[i] = i * 7 % 11 % (n - 1);
    wild[i] = data[i] > 0 ? pick[i] : 2000000000 - i;
  }
  for (int i = 0; i < count; i++) {
    double nearest = INFINITY;
    for (int c = 0; c < n; c++) {
      double distance = cosh(data[i] - x[c]);
      if (distance < nearest) nearest = distance;
    }
    nearest_sum += nearest;
  }
  for (int i = 0; i < count; i++) {
    const double *pair = &x[pick[i]];
    if (data[i] > 0.2) picked += sin(pair[0] * data[i]) * pair[1];
  }
  for (int i = 0; i < count; i++) {
    int at = wild[i];
    if (data[i] > 0) guarded += exp(x[at] * data[i]);
  }
  for (int i = 0; i < count; i++) {
    double target = 2 + x[0] * data[i], root = 1;
    while (fabs(root * root - target) > 1e-13) root = 0.5 * (root + target / root);
    roots += root;
  }
  free(pick);
  free(wild);
  free(data);
  return (nearest_sum + picked + guarded + roots) / count;
}
