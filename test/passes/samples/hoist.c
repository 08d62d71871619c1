// gadc: --wrt x
double weighted(int n, int width, const double *x, const double *weight) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < width; j++) sum += weight[i] * x[j];
  return sum;
}
