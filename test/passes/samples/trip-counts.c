double early(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    { if (x[i] < 0) break; sum += x[i]; }
  return sum;
}

double doubling(int n, const double *x) {
  double sum = 0;
  for (int i = 1; i < n; i *= 2)
    sum += x[i];
  return sum;
}

double floating(const double *x) {
  double sum = 0;
  for (double t = 0; t < 1; t += 0.1)
    sum += t * *x;
  return sum;
}
