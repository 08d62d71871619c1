// Residuals are complex functions so that a complex step gives gradients exact to rounding.
#include "problems.h"

#include <math.h>

static const double pi = 3.141592653589793;

static Number square(Number value) {
  return value * value;
}

static int rosenbrock(int n, const Number *x, Number *residuals) {
  for (int i = 0; i < n; i += 2) {
    residuals[i] = 10 * (x[i + 1] - square(x[i]));
    residuals[i + 1] = 1 - x[i];
  }
  return n;
}

static int freudenstein_roth(int n, const Number *x, Number *residuals) {
  residuals[0] = -13 + x[0] + ((5 - x[1]) * x[1] - 2) * x[1];
  residuals[1] = -29 + x[0] + ((x[1] + 1) * x[1] - 14) * x[1];
  return n;
}

static int powell_badly_scaled(int n, const Number *x, Number *residuals) {
  residuals[0] = 1e4 * x[0] * x[1] - 1;
  residuals[1] = cexp(-x[0]) + cexp(-x[1]) - 1.0001;
  return n;
}

static int brown_badly_scaled(int n, const Number *x, Number *residuals) {
  residuals[0] = x[0] - 1e6;
  residuals[1] = x[1] - 2e-6;
  residuals[2] = x[0] * x[1] - 2;
  return n + 1;
}

static int beale(int n, const Number *x, Number *residuals) {
  residuals[0] = 1.5 - x[0] * (1 - x[1]);
  residuals[1] = 2.25 - x[0] * (1 - square(x[1]));
  residuals[2] = 2.625 - x[0] * (1 - square(x[1]) * x[1]);
  return n + 1;
}

static int jennrich_sampson(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= 5 * n; i++) {
    residuals[i - 1] = 2 + 2 * i - cexp(i * x[0]) - cexp(i * x[1]);
  }
  return 5 * n;
}

static int helical_valley(int n, const Number *x, Number *residuals) {
  Number turns = catan(x[1] / x[0]) / (2 * pi) + (creal(x[0]) < 0 ? 0.5 : 0);
  residuals[0] = 10 * (x[2] - 10 * turns);
  residuals[1] = 10 * (csqrt(square(x[0]) + square(x[1])) - 1);
  residuals[2] = x[2];
  return n;
}

static int gulf(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= 33 * n; i++) {
    Number gap = 25 + pow(-50 * log(i / 100.0), 2.0 / 3) - x[1];
    residuals[i - 1] = cexp(-cpow(creal(gap) < 0 ? -gap : gap, x[2]) / x[0]) - i / 100.0;
  }
  return 33 * n;
}

static int box_3d(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= n + 7; i++) {
    double t = 0.1 * i;
    residuals[i - 1] = cexp(-t * x[0]) - cexp(-t * x[1]) - x[2] * (exp(-t) - exp(-10 * t));
  }
  return n + 7;
}

static int powell_singular(int n, const Number *x, Number *residuals) {
  for (int i = 0; i < n; i += 4) {
    residuals[i] = x[i] + 10 * x[i + 1];
    residuals[i + 1] = sqrt(5) * (x[i + 2] - x[i + 3]);
    residuals[i + 2] = square(x[i + 1] - 2 * x[i + 2]);
    residuals[i + 3] = sqrt(10) * square(x[i] - x[i + 3]);
  }
  return n;
}

static int wood(int n, const Number *x, Number *residuals) {
  rosenbrock(2, x, residuals);
  residuals[2] = sqrt(90) * (x[3] - square(x[2]));
  residuals[3] = 1 - x[2];
  residuals[4] = sqrt(10) * (x[1] + x[3] - 2);
  residuals[5] = (x[1] - x[3]) / sqrt(10);
  return n + 2;
}

static int brown_dennis(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= 5 * n; i++) {
    double t = i / 5.0;
    residuals[i - 1] = square(x[0] + t * x[1] - exp(t)) + square(x[2] + x[3] * sin(t) - cos(t));
  }
  return 5 * n;
}

static int biggs(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= n + 7; i++) {
    double t = 0.1 * i;
    residuals[i - 1] = x[2] * cexp(-t * x[0]) - x[3] * cexp(-t * x[1]) + x[5] * cexp(-t * x[4]) -
                       (exp(-t) - 5 * exp(-10 * t) + 3 * exp(-4 * t));
  }
  return n + 7;
}

static int watson(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= 29; i++) {
    Number value = 0;
    Number slope = 0;
    for (int j = n - 1; j >= 0; j--) {
      slope = slope * (i / 29.0) + value;
      value = value * (i / 29.0) + x[j];
    }
    residuals[i - 1] = slope - square(value) - 1;
  }
  residuals[29] = x[0];
  residuals[30] = x[1] - square(x[0]) - 1;
  return 31;
}

static int penalty_1(int n, const Number *x, Number *residuals) {
  residuals[n] = -0.25;
  for (int i = 0; i < n; i++) {
    residuals[i] = sqrt(1e-5) * (x[i] - 1);
    residuals[n] += square(x[i]);
  }
  return n + 1;
}

static int penalty_2(int n, const Number *x, Number *residuals) {
  Number weighted = -1;
  residuals[0] = x[0] - 0.2;
  for (int i = 0; i < n; i++) {
    weighted += (n - i) * square(x[i]);
  }
  for (int i = 1; i < n; i++) {
    residuals[i] =
        sqrt(1e-5) * (cexp(x[i] / 10) + cexp(x[i - 1] / 10) - exp((i + 1) / 10.0) - exp(i / 10.0));
    residuals[n + i - 1] = sqrt(1e-5) * (cexp(x[i] / 10) - exp(-0.1));
  }
  residuals[2 * n - 1] = weighted;
  return 2 * n;
}

static int variably_dimensioned(int n, const Number *x, Number *residuals) {
  residuals[n] = 0;
  for (int i = 0; i < n; i++) {
    residuals[i] = x[i] - 1;
    residuals[n] += (i + 1) * residuals[i];
  }
  residuals[n + 1] = square(residuals[n]);
  return n + 2;
}

static int trigonometric(int n, const Number *x, Number *residuals) {
  Number sum = n;
  for (int i = 0; i < n; i++) {
    sum -= ccos(x[i]);
  }
  for (int i = 0; i < n; i++) {
    residuals[i] = sum + (i + 1) * (1 - ccos(x[i])) - csin(x[i]);
  }
  return n;
}

static int brown_almost_linear(int n, const Number *x, Number *residuals) {
  Number sum = -(n + 1);
  Number product = 1;
  for (int i = 0; i < n; i++) {
    sum += x[i];
    product *= x[i];
  }
  for (int i = 0; i < n; i++) {
    residuals[i] = i + 1 < n ? x[i] + sum : product - 1;
  }
  return n;
}

static Number padded(int n, const Number *x, int index) {
  return index >= 0 && index < n ? x[index] : 0;
}

static int boundary_value(int n, const Number *x, Number *residuals) {
  double h = 1.0 / (n + 1);
  for (int i = 0; i < n; i++) {
    Number shifted = x[i] + (i + 1) * h + 1;
    residuals[i] = 2 * x[i] - padded(n, x, i - 1) - padded(n, x, i + 1) +
                   h * h * square(shifted) * shifted / 2;
  }
  return n;
}

static int integral_equation(int n, const Number *x, Number *residuals) {
  double h = 1.0 / (n + 1);
  for (int i = 0; i < n; i++) {
    residuals[i] = x[i];
    for (int j = 0; j < n; j++) {
      Number shifted = x[j] + (j + 1) * h + 1;
      double kernel = (fmin(i, j) + 1) * h * (1 - (fmax(i, j) + 1) * h);
      residuals[i] += h * kernel * square(shifted) * shifted / 2;
    }
  }
  return n;
}

static int broyden_tridiagonal(int n, const Number *x, Number *residuals) {
  for (int i = 0; i < n; i++) {
    residuals[i] = (3 - 2 * x[i]) * x[i] - padded(n, x, i - 1) - 2 * padded(n, x, i + 1) + 1;
  }
  return n;
}

static int broyden_banded(int n, const Number *x, Number *residuals) {
  for (int i = 0; i < n; i++) {
    residuals[i] = x[i] * (2 + 5 * square(x[i])) + 1;
    for (int j = i - 5; j <= i + 1; j++) {
      residuals[i] -= j == i ? 0 : padded(n, x, j) * (1 + padded(n, x, j));
    }
  }
  return n;
}

static int chebyquad(int n, const Number *x, Number *residuals) {
  for (int i = 1; i <= n; i++) {
    residuals[i - 1] = i % 2 ? 0 : 1.0 / (i * i - 1);
  }
  for (int j = 0; j < n; j++) {
    Number before = 1;
    Number value = 2 * x[j] - 1;
    for (int i = 0; i < n; i++) {
      residuals[i] += value / n;
      Number next = 2 * (2 * x[j] - 1) * value - before;
      before = value;
      value = next;
    }
  }
  return n;
}

static double counting(int n, int index) {
  (void)n;
  return index + 1;
}

static double falling(int n, int index) {
  return 1 - (index + 1.0) / n;
}

static double reciprocal(int n, int index) {
  (void)index;
  return 1.0 / n;
}

static double grid(int n, int index) {
  return (index + 1.0) / (n + 1);
}

static double parabola(int n, int index) {
  return grid(n, index) * (grid(n, index) - 1);
}

static double biggs_start(int n, int index) {
  (void)n;
  return index == 1 ? 2 : 1;
}

// A start of four numbers repeats.
const Problem problems[] = {
    {"Rosenbrock", 2, rosenbrock, {-1.2, 1}, NULL},
    {"Freudenstein-Roth", 2, freudenstein_roth, {0.5, -2}, NULL},
    {"Powell badly scaled", 2, powell_badly_scaled, {0, 1}, NULL},
    {"Brown badly scaled", 2, brown_badly_scaled, {1, 1}, NULL},
    {"Beale", 2, beale, {1, 1}, NULL},
    {"Jennrich-Sampson", 2, jennrich_sampson, {0.3, 0.4}, NULL},
    {"helical valley", 3, helical_valley, {-1, 0, 0}, NULL},
    {"Gulf", 3, gulf, {5, 2.5, 0.15}, NULL},
    {"Box 3-D", 3, box_3d, {0, 10, 20}, NULL},
    {"Powell singular", 4, powell_singular, {3, -1, 0, 1}, NULL},
    {"Wood", 4, wood, {-3, -1, -3, -1}, NULL},
    {"Brown-Dennis", 4, brown_dennis, {25, 5, -5, -1}, NULL},
    {"Biggs EXP6", 6, biggs, {0}, biggs_start},
    {"Watson", 6, watson, {0}, NULL},
    {"extended Rosenbrock", 20, rosenbrock, {-1.2, 1, -1.2, 1}, NULL},
    {"extended Powell", 20, powell_singular, {3, -1, 0, 1}, NULL},
    {"penalty I", 10, penalty_1, {0}, counting},
    {"penalty II", 10, penalty_2, {0.5, 0.5, 0.5, 0.5}, NULL},
    {"variably dimensioned", 10, variably_dimensioned, {0}, falling},
    {"trigonometric", 10, trigonometric, {0}, reciprocal},
    {"Brown almost-linear", 10, brown_almost_linear, {0.5, 0.5, 0.5, 0.5}, NULL},
    {"boundary value", 10, boundary_value, {0}, parabola},
    {"integral equation", 10, integral_equation, {0}, parabola},
    {"Broyden tridiagonal", 10, broyden_tridiagonal, {-1, -1, -1, -1}, NULL},
    {"Broyden banded", 10, broyden_banded, {-1, -1, -1, -1}, NULL},
    {"Chebyquad", 8, chebyquad, {0}, grid},
};

const size_t problem_count = sizeof problems / sizeof *problems;

static const double tiny = 0x1p-200;

// With a `moved` of -1, no variable gets an imaginary part.
static int step_from(const Problem *problem, const double *x, int moved, Number *residuals) {
  Number point[MAX_LENGTH];
  for (int index = 0; index < problem->length; index++) {
    point[index] = x[index] + (index == moved ? tiny : 0) * I;
  }
  return problem->residuals(problem->length, point, residuals);
}

int problem_residuals(const Problem *problem, const double *x, double *residuals,
                      double *jacobian) {
  int count = 0;
  for (int moved = -1; moved < (jacobian ? problem->length : 0); moved++) {
    Number found[MAX_RESIDUALS];
    count = step_from(problem, x, moved, found);
    for (int row = 0; row < count; row++) {
      if (moved < 0) {
        residuals[row] = creal(found[row]);
      } else {
        jacobian[row * problem->length + moved] = cimag(found[row]) / tiny;
      }
    }
  }
  return count;
}

static double evaluate(const void *data, const double *x, double *gradient) {
  const Problem *problem = data;
  double value = 0;
  for (int moved = -1; moved < problem->length; moved++) {
    Number residuals[MAX_RESIDUALS];
    Number sum = 0;
    for (int index = step_from(problem, x, moved, residuals); index-- > 0;) {
      sum += square(residuals[index]);
    }
    if (moved < 0) {
      value = creal(sum);
    } else {
      gradient[moved] = cimag(sum) / tiny;
    }
  }
  return value;
}

Task problem_task(const Problem *problem, double factor) {
  Task task = {.length = problem->length, .evaluate = evaluate, .data = problem};
  for (int index = 0; index < task.length; index++) {
    task.start[index] = factor * (problem->start_at ? problem->start_at(task.length, index)
                                                    : problem->start[index % 4]);
  }
  return task;
}
