double first_positive(int n, const double *x) {
  for (int i = 0; i < n; i++)
    if (x[i] > 0) return x[i];
  return 0;
}

double chosen(int kind, double a) {
  switch (kind) {
  case 0: a *= 2; // Falls through.
  case 1: return a;
  }
  return -a;
}
