// Calls a case's generated functions for run_case.py, which judges what they return.
//
// Each argument is a call, such as `tangent 1,2 0.5,0.5`: a mode, a point and perhaps a direction.
// Arrays are heap blocks of the exact size, so that a sanitizer sees any access outside them.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

__attribute__((weak)) double f(int n, const double *x);
double f_grad(int n, const double *x, double *d_x);
__attribute__((weak)) double f_tangent(int n, const double *x, const double *d_x, double *d_result);
__attribute__((weak)) double f_hvp(int n, const double *x, const double *direction, double *d_x,
                                   double *product);
__attribute__((weak)) double f_hessian(int n, const double *x, double *out);

static double *filled(int count, double value) {
  double *numbers = malloc((size_t)count * sizeof *numbers);
  if (!numbers) {
    abort();
  }
  for (int index = 0; index < count; index++) {
    numbers[index] = value;
  }
  return numbers;
}

static double *read_numbers(const char *text, int count) {
  double *numbers = filled(count, 0);
  for (int index = 0; index < count; index++) {
    char *end = NULL;
    numbers[index] = strtod(text, &end);
    text = end + (*end == ',');
  }
  return numbers;
}

static void print_numbers(const double *numbers, int count, double offset) {
  for (int index = 0; index < count; index++) {
    printf(" %.17g", numbers[index] - offset);
  }
}

// Prints the value, and then the derivatives. The mode `adding` is a gradient into adjoints of one.
static void call(const char *mode, const char *point, const char *direction_text) {
  int count = 1;
  for (const char *comma = point; (comma = strchr(comma, ',')); comma++) {
    count++;
  }
  double start = strcmp(mode, "adding") == 0;
  double *x = read_numbers(point, count), *original = read_numbers(point, count);
  double *direction = read_numbers(direction_text, count);
  double *adjoint = filled(count, start), *product = filled(count, 0);
  if (strcmp(mode, "plain") == 0) {
    printf("\n=> %.17g", f(count, x));
  } else if (strcmp(mode, "tangent") == 0) {
    double slope = 12345; // It must be set, not added to.
    double value = f_tangent(count, x, direction, &slope);
    printf("\n=> %.17g %.17g", value, slope);
  } else if (strcmp(mode, "hvp") == 0) {
    printf("\n=> %.17g", f_hvp(count, x, direction, adjoint, product));
    print_numbers(adjoint, count, 0);
    print_numbers(product, count, 0);
  } else if (strcmp(mode, "hessian") == 0) {
    double *matrix = filled(count * count, 12345);
    printf("\n=> %.17g", f_hessian(count, x, matrix));
    print_numbers(matrix, count * count, 0);
    free(matrix);
  } else {
    printf("\n=> %.17g", f_grad(count, x, adjoint));
    print_numbers(adjoint, count, start);
  }
  puts(memcmp(x, original, (size_t)count * sizeof *x) == 0 ? "" : " x-was-changed");
  free(x);
  free(original);
  free(direction);
  free(adjoint);
  free(product);
}

int main(int count, char **calls) {
  for (int index = 1; index < count; index++) {
    char *rest = calls[index];
    const char *mode = strsep(&rest, " ");
    const char *point = strsep(&rest, " ");
    if (!point) {
      return 2;
    }
    call(mode, point, rest ? rest : "");
  }
  return 0;
}
