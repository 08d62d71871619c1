#include <math.h>

double only_tested(double a) { return exp(a) > 2 ? a * a : a; }
