/* An exported table of static functions, and library allocators behind pointers.
 * x: 0.7 -0.4 1.3 0.25
 * value: 2.196264126879154
 * gradient: 6.0562815771 -1.2244022932 0 0
 */
#include <math.h>
#include <stdlib.h>
typedef struct { double value, slope; } dual;
static dual square(dual a) { return (dual){a.value * a.value, 2 * a.value * a.slope}; }
static dual wave(dual a) { return (dual){sin(a.value), cos(a.value) * a.slope}; }
struct step { dual (*apply)(dual); double (*merge)(double, double); };
struct step steps[] = {{square, hypot}, {wave, fmax}};
double f(int n, const double *x) {
  void *(*take)(size_t) = malloc;
  void (*release)(void *) = free;
  dual *state = take(sizeof *state);
  double *aligned, s = 0;
  if (posix_memalign((void **)&aligned, 64, n * sizeof *aligned)) return 0;
  *state = (dual){x[0], x[1]};
  for (int i = 0; i < n; i++) {
    *state = steps[i % 2].apply(*state);
    aligned[i] = steps[i % 2].merge(state->value, state->slope * x[i]);
    s += aligned[i / 2];
  }
  release(state);
  free(aligned);
  return s;
}
