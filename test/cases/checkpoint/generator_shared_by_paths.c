/* Checkpointed paths in a fused loop draw from one generator, which must not be wound back.
 * x: 0.7 -0.4 0.9
 * value: 4.380437708521113
 * gradient: 6.3737073765 7.3775456654 4.6874975051
 */
#include <math.h>

static double uniform(unsigned *state, int stream) {
  state[stream] = state[stream] * 1664525u + 1013904223u;
  return state[stream] / 4294967296.0;
}

double f(int n, const double *x) {
  unsigned state[3] = {1, 2, 3};
  double total = 0;
  for (int path = 0; path < 2 * n; path++) {
    double price = x[0];
#pragma gad checkpoint
    for (int t = 0; t < 4 * n; t++) price += 0.1 * sin(x[1] * price + x[2] * uniform(state, t % 3));
    total += price * price;
  }
  return total;
}
