// gadc: --wrt x
void filled(int n, const double *x, const int *to, double *y) {
  for (int i = 0; i < n; i++) y[i] = x[i];
  for (int i = 0; i < n; i++) y[to[i]] = x[i];
  for (int i = 0; i < n; i++)
    if (to[i]) y[i] = x[i];
}
