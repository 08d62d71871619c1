#include <math.h>

double parts(double a, double b) { return sin(a) * b + log(a) / b; }
