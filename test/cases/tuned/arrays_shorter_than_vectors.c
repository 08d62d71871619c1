/* Loops of unknown length walk a short local, a short table and a short member, and a pointer that
 * may lead to a short array or a long one. No vector may be wider than any of them.
 * x: 0.7 -1.3 2.1
 * value: 25.1622392204615
 * gradient: 34.445940373 -0.066704388321 11.442805957
 */
#include <math.h>
#include <string.h>

static const float weights[5] = {0.5f, 0.25f, 2, 1, 3};

double f(int n, const double *x) {
  double line[3], many[40], s = 0;
  struct {
    double near[4], far[4];
  } pair;
  memcpy(line, x, sizeof line);
  for (int t = 0; t < 3; t++) {
    double feedback = sin(line[2] * line[0]);
    memmove(line + 1, line, 2 * sizeof *line);
    line[0] = feedback;
    s += line[1] * line[2];
  }
  line[0] = s;
  for (int i = 0; i < n; i++) s += line[i] * x[i];
  for (int i = 0; i < n; i++) pair.near[i] = pair.far[i] = weights[i] * x[i];
  for (int i = 0; i < 13 * n; i++) many[i] = 0.01 * i * x[0];
  for (int round = 0; round < n; round++) {
    const double *chosen = round == 1 ? line : many;
    int length = round == 1 ? n : 13 * n;
    for (int i = 0; i < length; i++) s += sin(chosen[i]) * pair.near[round];
  }
  for (int i = 0; i < 13 * n; i++)
    if (i < n) s += line[i] * pair.far[i] * many[i];
  return s;
}
