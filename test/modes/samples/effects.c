/* A function with state, whose matrices take several sweeps. `main` exits with 0 if they agree with
 * single sweeps from the same state, and leave what one call leaves. */
#include <assert.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "effects_grad.h"

enum { MOST = 9 };

unsigned long long generator;
int calls;

static double draw(void) {
  generator = generator * 6364136223846793005ULL + 1442695040888963407ULL;
  return (double)(generator >> 11) * 0x1p-53;
}

/* No length of `visits` can be inferred, so its stores are undone one by one. */
double walk(int m, int n, const double *x, int *visits, double *y) {
  assert(m >= 0);
  if (n > MOST) {
    fprintf(stderr, "too many\n");
    exit(2);
  }
  double state = ++calls;
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) state = sin(state + x[j] * draw()) * ++visits[generator >> 62];
    y[i] += state;
  }
  return state;
}

static struct {
  int visits[4];
  double y[MOST];
} memory, expected;

static void reset(void) {
  generator = 7;
  calls = 0;
  memset(&memory, 0, sizeof memory);
}

static void require_close(double got, double wanted) {
  assert(fabs(got - wanted) <= 1e-9 * fmax(1, fabs(wanted)));
}

static void require_one_call(unsigned long long final_generator) {
  assert(calls == 1 && generator == final_generator);
  assert(memcmp(memory.visits, expected.visits, sizeof memory.visits) == 0);
  for (int i = 0; i < MOST; i++) require_close(memory.y[i], expected.y[i]);
}

static void try_sizes(int m, int n) {
  const double x[MOST] = {0.3, -0.2, 0.5, 0.1, 0.7, -0.6, 0.2, 0.4, -0.1};
  double *jacobian = malloc(sizeof(double) * m * n), *hessian = malloc(sizeof(double) * n * n);
  reset();
  double value = walk(m, n, x, memory.visits, memory.y);
  unsigned long long final_generator = generator;
  expected = memory;
  reset();
  require_close(walk_jacobian(m, n, x, memory.visits, memory.y, jacobian), value);
  require_one_call(final_generator);
  reset();
  require_close(walk_hessian(m, n, x, memory.visits, memory.y, hessian), value);
  require_one_call(final_generator);
  for (int j = 0; j < n; j++) {
    double v[MOST] = {0}, v_y[MOST] = {0}, d[2][MOST] = {{0}}, product[2][MOST] = {{0}};
    v[j] = 1;
    reset();
    walk_hvp(m, n, x, memory.visits, memory.y, v, v_y, d[0], d[1], product[0], product[1]);
    for (int i = 0; i < m; i++) require_close(jacobian[i * n + j], v_y[i]);
    for (int i = 0; i < n; i++) require_close(hessian[i * n + j], product[0][i]);
  }
  free(jacobian);
  free(hessian);
}

int main(void) {
  try_sizes(6, 5);
  try_sizes(5, 6);
  try_sizes(0, 5);
  try_sizes(3, 0);
  return 0;
}
