// Objectives with known minima. The first six are from More, Garbow and Hillstrom, each repeated
// over consecutive blocks of x. Matrices are row-major.
#ifndef TEST_RUNTIME_OBJECTIVES_H
#define TEST_RUNTIME_OBJECTIVES_H

double rosenbrock(int n, const double *x);
double beale(int n, const double *x);
double wood(int n, const double *x);
double helical_valley(int n, const double *x);
double powell_singular(int n, const double *x);
double brown_badly_scaled(int n, const double *x);

double sum_of_squares(int n, const double *x);
double sum_of_sines(int n, const double *x);

// x'Ax, for a symmetric n by n matrix.
double rayleigh(int n, const double *a, const double *x);
// -trace(X'AX)
double pca(int rows, int columns, const double *a, const double *x);
// |AX - B|^2, all n by n.
double procrustes(int n, const double *a, const double *b, const double *x);

#endif
