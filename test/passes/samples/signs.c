#include <math.h>

double parts(double a, double b) { return log(a * a + 1) - exp(b) * fabs(a); }
