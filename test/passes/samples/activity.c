// gadc: --wrt a
#include <math.h>

double partly(double a, double datum) { return sin(datum) * a + floor(a); }

double through_memory(int n, double a, double datum) {
  double first[n], second[n];
  first[0] = a;
  second[0] = datum;
  return first[n - 1] * second[n - 1];
}
