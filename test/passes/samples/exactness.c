#include <math.h>

double rounded(double a) { return floor(log10(a)) * a; }

double decides_nothing(double a) { return log10(a) * a; }
