/* A helper's loop reads, through a second pointer, an element of the caller's array that the next
 * iteration writes. The array is a local, but not of the loop.
 * flags: --fn f --wrt x --length x[n]
 * at: n=37
 */
__attribute__((noinline)) static void sweep(int n, const double *p, double *q, int depth) {
  for (int i = 1; i < n - 1; i++) {
    q[i] = 0.5;
    q[i] *= 0.5 + 0.2 * p[i + 1];
  }
  if (depth) {
    sweep(n, q, q, depth - 1);
  }
}

double f(int n, const double *x) {
  double a[70] = {0}, s = 0;
  sweep(n, x, a, 2);
  for (int i = 0; i < n; i++) {
    s += a[i] * x[i];
  }
  return s;
}
