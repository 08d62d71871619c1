/* Case labels inside a loop, and a default in the middle.
 * x: 0.7 -0.4 1.3 0.25
 * value: -0.13674774682071222
 * gradient: -0.30538217574 -0.027831537649 0.14387773588 0.0051532734808
 */
double f(int n, const double *x) {
  double s = 0.5;
  for (int count = 1; count < 7; count++) {
    int rounds = (count + 2) / 3, k = 0;
    switch (count % 3) {
    case 0:
      do {
        s = 0.5 * s + x[k++ % n];
      default:
        s *= 0.9 * x[k++ % n];
        if (count == 5) continue;
      case 1:
        s += x[k++ % n] * s * 0.1;
        if (count == 6) break;
      } while (--rounds > 0);
    }
  }
  return s;
}
