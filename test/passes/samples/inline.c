static double square(double a) { return a * a; }
double twice_called(double a, double b) { return square(a) + square(b); }

static double power(int n, double a) { return n ? a * power(n - 1, a) : 1; }
double recursive(int n, double a) { return power(n, a); }
