/* An argument that is overwritten, and a time loop that carries a sum from one grid to the next.
 * sizes: n=141 steps=4
 * sizes: n=141 steps=0
 * wrt: state[n] rate[n]
 */
#include <math.h>

double relaxed_in_place(int n, int steps, double *state, const double *rate) {
  double mean = 0.5, previous = 0.25, time = 0;
  for (int step = 0; step < steps; step++) {
    double sum = 0;
    for (int i = 0; i < n; i++) {
      state[i] = sin(state[i] + rate[i] * mean + time) + previous;
      sum += state[i];
    }
    previous = mean;
    mean = sum / n;
    time += 0.1;
  }
  return mean * previous;
}
