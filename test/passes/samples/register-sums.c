double guarded(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    if (i % 3) sum += x[0] * i;
  return sum;
}
