// Derivatives of objectives.c, with the names and signatures that this gives:
//
//   gadc objectives.c --mode=gradient,hvp --fn NAME --wrt x ...
#ifndef TEST_RUNTIME_OBJECTIVES_GRAD_H
#define TEST_RUNTIME_OBJECTIVES_GRAD_H

double rosenbrock_grad(int n, const double *x, double *d_x);
double rosenbrock_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double beale_grad(int n, const double *x, double *d_x);
double beale_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double wood_grad(int n, const double *x, double *d_x);
double wood_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double helical_valley_grad(int n, const double *x, double *d_x);
double helical_valley_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double powell_singular_grad(int n, const double *x, double *d_x);
double powell_singular_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double brown_badly_scaled_grad(int n, const double *x, double *d_x);
double brown_badly_scaled_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double sum_of_squares_grad(int n, const double *x, double *d_x);
double sum_of_squares_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double sum_of_sines_grad(int n, const double *x, double *d_x);
double sum_of_sines_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x);
double rayleigh_grad(int n, const double *a, const double *x, double *d_x);
double rayleigh_hvp(int n, const double *a, const double *x, const double *v_x, double *d_x,
                    double *h_x);
double pca_grad(int rows, int columns, const double *a, const double *x, double *d_x);
double pca_hvp(int rows, int columns, const double *a, const double *x, const double *v_x,
               double *d_x, double *h_x);
double procrustes_grad(int n, const double *a, const double *b, const double *x, double *d_x);
double procrustes_hvp(int n, const double *a, const double *b, const double *x, const double *v_x,
                      double *d_x, double *h_x);

#endif
