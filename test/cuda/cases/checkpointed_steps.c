/* A checkpointed time loop, whose schedule the host works out while its steps are grids.
 * sizes: n=141 steps=11
 * wrt: rate[n]
 */
#include <math.h>
#include <stdlib.h>

double checkpointed_steps(int n, int steps, const double *rate) {
  double *level = calloc(n, sizeof *level);
#ifdef __GADC__
#pragma gad checkpoint
#endif
  for (int step = 0; step < steps; step++) {
    for (int i = 0; i < n; i++) {
      level[i] += 0.1 * cos(level[i] + rate[i]);
    }
  }
  double sum = 0;
  for (int i = 0; i < n; i++) {
    sum += level[i] * level[i];
  }
  free(level);
  return sum;
}
