double rewritten(int n, int width, const double *x) {
  double row[width], sum = 0;
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < width; j++) row[j] = x[i] * j;
    for (int j = 0; j < width; j++) sum += row[j] * row[j];
  }
  return sum;
}
