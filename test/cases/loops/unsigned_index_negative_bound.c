/* An unsigned index is compared as a long long, so a negative bound means no iterations.
 * x: 2 3
 * value: 13
 * gradient: 4 6
 */
double f(int n, const double *x) {
  double s = 0;
  for (unsigned i = 0; i < n - 5LL; i++) {
    s += x[i];
  }
  for (unsigned i = 0; i < (long)n; i++) {
    s += x[i] * x[i];
  }
  return s;
}
