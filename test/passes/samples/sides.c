#include <math.h>

double sigmoid(double z) {
  double e = exp(-fabs(z));
  return z >= 0 ? 1 / (1 + e) : e / (1 + e);
}

double no_branch(double z) { return exp(-fabs(z)); }
