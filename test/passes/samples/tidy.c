double after_a_move_of_bytes(const double *x) {
  double y[2];
  for (unsigned long i = 0; i < sizeof y; i++) ((char *)y)[i] = ((const char *)x)[i];
  return y[1];
}
