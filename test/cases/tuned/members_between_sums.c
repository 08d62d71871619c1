/* Sums into two members of a struct are no stencil: what lies between them is left alone. Read as a
 * double, `best` is -0, which adding 0 would change.
 * x: 0.7 -0.4 0.9 0.2 0.5 -0.8 0.3 0.1
 * value: 16.617880080287986
 * gradient: 7.9093810516 2.2629131122 3.2307132703 7.8290223215 7.6939223617 2.3553219306 2.9266788232 8.6154131374
 */
#include <limits.h>
#include <math.h>

struct moments {
  double first[8];
  long best;
  double second[8];
};

__attribute__((noinline)) static void observe(struct moments *moments, int n, const double *x) {
  for (int i = 0; i < n; i++) {
    double value = exp(sin(x[i]));
    moments->first[i] += value;
    moments->second[i] += value * value;
  }
}

double f(int n, const double *x) {
  struct moments moments = {.best = LONG_MIN};
  observe(&moments, n, x);
  double total = 0;
  for (int i = 0; i < n; i++) total += moments.first[i] * moments.second[n - 1 - i];
  return moments.best < 0 ? total : 0;
}
