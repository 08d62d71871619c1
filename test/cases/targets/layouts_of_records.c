/* Records whose layout differs between targets, copied as bytes and read through varargs.
 * x: 0.5 1.5 -0.25
 * value: 5.265625
 * gradient: 10.5 3.5 -0.125
 */
#include <stdarg.h>
#include <string.h>

struct body {
  char tag;
  double mass;
  long count;
  const double *position;
  long double energy;
  unsigned flags : 3;
};

static int total(int count, ...) {
  va_list arguments;
  va_start(arguments, count);
  int sum = 0;
  while (count--) {
    sum += va_arg(arguments, int);
  }
  va_end(arguments);
  return sum;
}

double f(int n, const double *x) {
  struct body bodies[2] = {{'a', x[0], 2, x + 1, 0.5L * x[2], 5}};
  memcpy(bodies + 1, bodies, sizeof *bodies);
  const struct body *body = bodies + n % 2;
  return body->mass * *body->position * total(2, (int)body->count, body->flags) +
         (double)(body->energy * body->energy);
}
