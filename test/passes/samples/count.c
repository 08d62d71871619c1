double counted(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

double until_zero(const double *x) {
  double sum = 0;
  for (int i = 0; x[i] != 0; i++)
    sum += x[i];
  return sum;
}
