double key, kept;
double cached(double a) {
  if (a != key) { key = a; kept = a * a; }
  return kept;
}

double peak;
double a_maximum_is_no_cache(double a) {
  if (a > peak) peak = a;
  return peak;
}
