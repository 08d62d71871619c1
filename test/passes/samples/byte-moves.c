double copied_by_chars(int n, const double *x) {
  double y[n];
  for (unsigned long i = 0; i < n * sizeof *x; i++) ((char *)y)[i] = ((const char *)x)[i];
  return y[n - 1];
}

double text_is_not_floats(int n, const char *from, char *to, double a) {
  for (int i = 0; i < n; i++) to[i] = from[i];
  return a;
}
