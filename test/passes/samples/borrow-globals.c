unsigned state;
double noisy(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i] * (state = state * 69069 + 1);
  return sum;
}
