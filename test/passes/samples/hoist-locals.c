// gadc: -fno-vectorize
double rows(int n, int width, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double row[width];
    for (int j = 0; j < width; j++) row[j] = x[i] * j;
    sum += row[i];
  }
  return sum;
}
