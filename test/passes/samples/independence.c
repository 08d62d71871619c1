double summed(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

double carried(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum = sum * x[i];
  return sum;
}

double shifted(int n, const double *x) {
  double y[n];
  y[0] = *x;
  for (int i = 1; i < n; i++) y[i] = y[i - 1] * x[i];
  return y[n - 1];
}
