/* The coordinates of a vertex move in pairs. Lanes share vertices, and pairs overlap each other.
 * x: 0.7 -0.4 0.9 0.2 -0.8 0.5 0.1 1.1 -0.3
 * value: 0.8619119971452429
 * gradient: -0.75906965818 -0.73662906035 -1.7128669189 0.53935825711 1.0715178703 0.72725435527 -0.43849265522 -1.4613780294 -0.019208170237
 */
#include <math.h>

double f(int n, const double *x) {
  int edges = 4 * n + 1, from[edges], to[edges];
  for (int e = 0; e < edges; e++) {
    from[e] = e * e % (n - 2);
    to[e] = e % 3;
  }
  double energy = 0;
  for (int e = 0; e < edges; e++) {
    const double *a = x + from[e], *b = x + 3 * to[e];
    double dz = a[2] - b[0], dy = a[1] - 2 * b[1], dx = 3 * a[0] - b[2];
    energy += sin(e + sqrt(1 + dx * dx + dy * dy + dz * dz));
  }
  return energy;
}
