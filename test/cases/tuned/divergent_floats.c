/* Divergent loops in float, with twice the lanes.
 * x: 0.7 -0.4 0.9
 * value: -18.78216596737866
 * gradient: 5.8586611346 -2.6158689411 -1.4841632584
 * tolerance: 1e-4
 */
#include <math.h>

static float ragged(int groups, const int *start, const float *data, float rate) {
  float sum = 0;
  for (int g = 0; g < groups; g++) {
    float state = 0.5f;
    for (int j = start[g]; j < start[g + 1]; j++) state = sinf(state * rate + data[j]);
    sum += state;
  }
  return sum;
}

static float stopped(int paths, const float *data, float rate, float gain) {
  float sum = 0;
  for (int i = 0; i < paths; i++) {
    float state = gain;
    for (int t = 0; t < 5; t++) {
      state = sinf(state * rate + data[i + t]);
      if (data[i + t] < -0.5f) break;
    }
    sum += state;
  }
  return sum;
}

double f(int n, const double *x) {
  int groups = 12 * n + 1, start[groups + 1];
  start[0] = 0;
  for (int g = 0; g < groups; g++) start[g + 1] = start[g] + g * g % 7;
  float data[start[groups]];
  for (int j = 0; j < start[groups]; j++) data[j] = cos(j);
  return ragged(groups, start, data, x[0]) + stopped(groups, data, x[1], x[2]);
}
