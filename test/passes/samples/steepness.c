// gadc: --wrt a
#include <math.h>

double square_root(double a, double t) { return sqrt(a * t); }

double cube_root(double a, double t) { return cbrt(a * t); }
