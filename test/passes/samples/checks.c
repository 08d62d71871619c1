// gadc: --wrt x
double known_length(int n, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[i];
  return sum;
}

double gathered(int n, const int *from, const double *x) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    sum += x[from[i]];
  return sum;
}
