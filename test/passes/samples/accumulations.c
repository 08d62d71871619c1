// gadc: --wrt x
void added(int n, const int *bin, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[bin[i]] += x[i];
}

void scaled(int n, const int *bin, const double *x, double *y) {
  for (int i = 0; i < n; i++) y[bin[i]] *= x[i];
}
