/* Inner loops that each path leaves at its own step. A lane that has left would read past the
 * table, divide by zero, take the root of a negative number or never end.
 * x: 0.7 -0.4 0.9
 * value: -30.483033928296834
 * gradient: 1.1300414213 -1.2006143709 -12.957254316
 */
#include <math.h>
#include <stdlib.h>

static double barrier(int paths, int steps, const double *x, const int *table) {
  double sum = 0;
  for (int i = 0; i < paths; i++) {
    double price = 1 + 0.1 * x[0];
    int t, alive = 1;
    for (t = 0; t < steps; t++) {
      int left = table[i + t];
      price *= exp(0.1 * x[t % 3] * sin(i + 12 / left)) * sqrt(left - 0.5 + 0.1 * x[1]) / left;
      if (left == 1) {
        alive = 0;
        break;
      }
    }
    sum += alive ? price * price : 0.1 * t * price;
  }
  return sum;
}

// Both sides of the branch save values.
static double solve(int count, const double *x) {
  double sum = 0;
  for (int i = 0; i < count; i++) {
    double target = (i % 9 - 2) * (2 + x[2]), root = target;
    if (target > 0) {
      do {
        root = root > 9 ? sqrt(root) : root - (root * root - target) / (2 * root) * cos(x[1] / 99);
      } while (fabs(root * root - target) > 1e-3);
    }
    sum += sin(root);
  }
  return sum;
}

// Each step has a loop and arrays of its own.
static double basket(int paths, int assets, const double *x) {
  double sum = 0;
  for (int i = 0; i < paths; i++) {
    double level = 0.3 * (i % 7);
    for (int t = 0; level < 2.5; t++) {
      double product = 1;
      for (int a = 0; a < assets; a++) product *= 1 + 0.2 * sin(x[a] * level + t);
      level += 0.4 * product;
    }
    sum += cos(level);
  }
  return sum;
}

double f(int n, const double *x) {
  int paths = 12 * n + 1, *table = malloc(paths * sizeof *table);
  for (int i = 0; i < paths; i++) table[i] = 1 + (paths - 1 - i) % 8;
  double value = barrier(paths, 2 * n, x, table) + solve(paths, x) + basket(paths, n, x);
  free(table);
  return value;
}
