// Derived on paper, so that the runtime can be tested without the compiler. Each gradient is
// written once over complex numbers: its imaginary part at x + i h v is h times the Hessian
// product.
#include "objectives_grad.h"

#include <complex.h>
#include <stddef.h>

#include "objectives.h"

typedef double complex Number;
typedef void BlockGradient(const Number *x, Number *gradient);

static const double tiny = 0x1p-200;

// `direction` and `product` may be null.
static void add_blocks(BlockGradient *function, int size, int n, const double *x,
                       const double *direction, double *gradient, double *product) {
  for (int first = 0; first + size <= n; first += size) {
    Number point[4];
    Number result[4];
    for (int i = 0; i < size; i++) {
      point[i] = x[first + i] + (direction ? tiny * direction[first + i] : 0) * I;
    }
    function(point, result);
    for (int i = 0; i < size; i++) {
      gradient[first + i] += creal(result[i]);
      if (product) {
        product[first + i] += cimag(result[i]) / tiny;
      }
    }
  }
}

static void rosenbrock_block(const Number *x, Number *gradient) {
  Number valley = x[1] - x[0] * x[0];
  gradient[0] = -400 * x[0] * valley - 2 * (1 - x[0]);
  gradient[1] = 200 * valley;
}

static void beale_block(const Number *x, Number *gradient) {
  static const double targets[] = {1.5, 2.25, 2.625};
  Number power = 1;
  gradient[0] = gradient[1] = 0;
  for (int i = 0; i < 3; i++) {
    Number residual = targets[i] - x[0] * (1 - power * x[1]);
    gradient[0] -= 2 * residual * (1 - power * x[1]);
    gradient[1] += 2 * residual * x[0] * (i + 1) * power;
    power *= x[1];
  }
}

static void wood_block(const Number *x, Number *gradient) {
  Number valley = x[3] - x[2] * x[2];
  Number sum = 20 * (x[1] + x[3] - 2);
  Number difference = 0.2 * (x[1] - x[3]);
  rosenbrock_block(x, gradient);
  gradient[1] += sum + difference;
  gradient[2] = -360 * x[2] * valley - 2 * (1 - x[2]);
  gradient[3] = 180 * valley + sum - difference;
}

static void helical_valley_block(const Number *x, Number *gradient) {
  const double full_turn = 6.283185307179586;
  Number turns = catan(x[1] / x[0]) / full_turn + (creal(x[0]) < 0 ? 0.5 : 0);
  Number radius = csqrt(x[0] * x[0] + x[1] * x[1]);
  Number height = 200 * (x[2] - 10 * turns);
  Number around = 10 * height / (full_turn * radius * radius);
  Number outwards = 200 * (radius - 1) / radius;
  gradient[0] = around * x[1] + outwards * x[0];
  gradient[1] = -around * x[0] + outwards * x[1];
  gradient[2] = height + 2 * x[2];
}

static void powell_singular_block(const Number *x, Number *gradient) {
  Number first = 2 * (x[0] + 10 * x[1]);
  Number second = 10 * (x[2] - x[3]);
  Number third = x[1] - 2 * x[2];
  Number fourth = x[0] - x[3];
  third = 4 * third * third * third;
  fourth = 40 * fourth * fourth * fourth;
  gradient[0] = first + fourth;
  gradient[1] = 10 * first + third;
  gradient[2] = second - 2 * third;
  gradient[3] = -second - fourth;
}

static void brown_badly_scaled_block(const Number *x, Number *gradient) {
  Number product = x[0] * x[1] - 2;
  gradient[0] = 2 * (x[0] - 1e6) + 2 * product * x[1];
  gradient[1] = 2 * (x[1] - 2e-6) + 2 * product * x[0];
}

static void sum_of_squares_block(const Number *x, Number *gradient) {
  gradient[0] = 2 * x[0];
}

static void sum_of_sines_block(const Number *x, Number *gradient) {
  gradient[0] = csin(2 * x[0]);
}

#define DEFINE_DERIVATIVES(name, size)                                                             \
  double name##_hvp(int n, const double *x, const double *v_x, double *d_x, double *h_x) {         \
    add_blocks(name##_block, size, n, x, v_x, d_x, h_x);                                           \
    return name(n, x);                                                                             \
  }                                                                                                \
  double name##_grad(int n, const double *x, double *d_x) {                                        \
    return name##_hvp(n, x, NULL, d_x, NULL);                                                      \
  }

DEFINE_DERIVATIVES(rosenbrock, 2)
DEFINE_DERIVATIVES(beale, 2)
DEFINE_DERIVATIVES(wood, 4)
DEFINE_DERIVATIVES(helical_valley, 3)
DEFINE_DERIVATIVES(powell_singular, 4)
DEFINE_DERIVATIVES(brown_badly_scaled, 2)
DEFINE_DERIVATIVES(sum_of_squares, 1)
DEFINE_DERIVATIVES(sum_of_sines, 1)

// result += factor (A + A') x
static void add_symmetric(int rows, int columns, double factor, const double *a, const double *x,
                          double *result) {
  for (int i = 0; i < rows; i++) {
    for (int j = 0; j < rows; j++) {
      for (int k = 0; k < columns; k++) {
        result[i * columns + k] +=
            factor * (a[i * rows + j] + a[j * rows + i]) * x[j * columns + k];
      }
    }
  }
}

// result += 2 A'(Ax - B), where a null B is zero.
static void add_residual(int n, const double *a, const double *b, const double *x, double *result) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < n; j++) {
      double residual = b ? -b[i * n + j] : 0;
      for (int k = 0; k < n; k++) {
        residual += a[i * n + k] * x[k * n + j];
      }
      for (int k = 0; k < n; k++) {
        result[k * n + j] += 2 * residual * a[i * n + k];
      }
    }
  }
}

double rayleigh_grad(int n, const double *a, const double *x, double *d_x) {
  add_symmetric(n, 1, 1, a, x, d_x);
  return rayleigh(n, a, x);
}

double rayleigh_hvp(int n, const double *a, const double *x, const double *v_x, double *d_x,
                    double *h_x) {
  add_symmetric(n, 1, 1, a, v_x, h_x);
  return rayleigh_grad(n, a, x, d_x);
}

double pca_grad(int rows, int columns, const double *a, const double *x, double *d_x) {
  add_symmetric(rows, columns, -1, a, x, d_x);
  return pca(rows, columns, a, x);
}

double pca_hvp(int rows, int columns, const double *a, const double *x, const double *v_x,
               double *d_x, double *h_x) {
  add_symmetric(rows, columns, -1, a, v_x, h_x);
  return pca_grad(rows, columns, a, x, d_x);
}

double procrustes_grad(int n, const double *a, const double *b, const double *x, double *d_x) {
  add_residual(n, a, b, x, d_x);
  return procrustes(n, a, b, x);
}

double procrustes_hvp(int n, const double *a, const double *b, const double *x, const double *v_x,
                      double *d_x, double *h_x) {
  add_residual(n, a, NULL, v_x, h_x);
  return procrustes_grad(n, a, b, x, d_x);
}
