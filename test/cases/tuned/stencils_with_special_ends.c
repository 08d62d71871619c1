/* The ends of a loop are split off, even where they meet in the middle.
 * x: 0.7 -0.4 0.9
 * value: 20.664142618777102
 * gradient: 3.2540389981 7.0420141904 -0.71092954191
 */
#include <math.h>
#include <stdlib.h>

static double advance(size_t length, int n, const double *x) {
  int count = (int)length;
  double u[length], v[length], total = 0;
  for (int i = 0; i < count; i++) u[i] = sin(x[i % n] + 0.3 * i);
  for (int t = 0; t < n; t++) {
    for (size_t i = 0; i < length; i++)
      v[i] = u[i] - 0.2 * x[0] * u[(i + 2) % length] * u[(i + length - 1) % length];
    for (int i = count - 1; i >= 0; i--) {
      double left = i > 0 ? v[i - 1] : 0, right = v[i == count - 1 ? i : i + 1];
      u[i] = 0.5 * (v[i] + x[1] * left * right);
      total += i < 2 ? u[i] : u[i] * u[i];
    }
  }
  return total;
}

double f(int n, const double *x) {
  double total = 0;
  for (size_t length = 1; length < 15 * (size_t)n; length += 1 + length / 3)
    total += advance(length, n, x);
  return total;
}
