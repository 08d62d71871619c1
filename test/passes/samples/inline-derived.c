double square(double a) { return a * a; }
