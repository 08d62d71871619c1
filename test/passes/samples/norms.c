// gadc: --mode=hvp
#include <math.h>

double kernel(double x, double y) { double r = sqrt(x * x + y * y); return (1 + r) * exp(-r); }

double no_norm(double x, double y) { return sqrt(x * y); }
