/* An uncounted checkpointed loop with a generator, a global, a break and a recursive call.
 * x: 0.7 -0.4 0.9
 * value: 2.8074323473803324
 * gradient: 0.010348894268 0.093337878656 0.089748602614
 */
#include <math.h>

double history[4];

static double power(double base, int exponent) { return exponent ? base * power(base, exponent - 1) : 1; }

double f(int n, const double *x) {
  unsigned state = 7;
  double level = x[0], time = 0;
  for (int i = 0; i < 4; i++) history[i] = x[i % n];
#pragma gad checkpoint
  while (time < 9) {
    state = state * 1664525u + 1013904223u;
    int slot = state >> 30;
    level = 0.5 * sin(level) + 0.1 * power(history[slot], slot + 1);
    history[slot] = cos(level * x[1]);
    time += 0.2 + 0.05 * x[2] * level;
    if (level > 50) break;
  }
  return level * time + history[2];
}
