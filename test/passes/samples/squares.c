#include <math.h>

double squared_norm(double x, double y) { double r = sqrt(x * x + y * y); return r * r; }

double plain_norm(double x, double y) { return sqrt(x * x + y * y); }
