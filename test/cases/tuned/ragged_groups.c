/* Inner loops whose bounds differ between lanes. Some are empty, and some run downwards.
 * x: 0.7 -0.4 0.9
 * value: 104.58786896918667
 * gradient: 14.806365482 2.6660966059 -8.3465772571
 */
#include <math.h>
#include <stdlib.h>

static double filters(int groups, const int *start, const double *data, const double *x) {
  double sum = 0;
  for (int g = 0; g < groups; g++) {
    double state = x[0];
    for (int j = start[g]; j < start[g + 1]; j++) state = tanh(state * x[1] + data[j] * x[j % 3]);
    sum += state * state;
  }
  return sum;
}

static double nested(int groups, const int *start, const double *x) {
  double sum = 0;
  for (int g = 0; g < groups; g++) {
    int length = start[g + 1] - start[g];
    double state = x[2], kept[length + 1];
    for (int j = length - 1; j >= 0; j--) {
      for (size_t k = j; k < 3; k++) state = sin(state * x[k] + g);
      kept[j] = state;
    }
    for (int j = 0; j < length; j++) sum += exp(kept[j] * state) / (length - j);
  }
  return sum;
}

// Only the number of steps differs, so all lanes start from the same value and the same adjoint.
static double repeated(int groups, const double *x) {
  double sum = 0;
  for (int g = 0; g < groups; g++) {
    double state = x[1];
    int j = 0;
    do state = sin(state + 1);
    while (++j < 4 && g % 3);
    sum += state;
  }
  return sum;
}

double f(int n, const double *x) {
  int groups = 12 * n + 1, *start = malloc((groups + 1) * sizeof *start);
  start[0] = 0;
  for (int g = 0; g < groups; g++) start[g + 1] = start[g] + g * g % 7;
  double *data = malloc(start[groups] * sizeof *data);
  for (int j = 0; j < start[groups]; j++) data[j] = cos(j);
  double value = filters(groups, start, data, x) + nested(groups, start, x);
  value += repeated(groups, x);
  free(start);
  free(data);
  return value;
}
