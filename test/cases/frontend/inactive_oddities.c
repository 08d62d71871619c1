/* Inline assembly, atomics, variable arguments and builtins that no derivative passes through.
 * x: 0.7 -0.4 1.3 0.25
 * value: 26.95
 * gradient: 9.5 -4 15 4.2
 * skip: hessian
 */
#include <assert.h>
#include <ctype.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
static int total(int count, ...) {
  va_list list;
  va_start(list, count);
  int sum = 0;
  while (count--) sum += va_arg(list, int);
  va_end(list);
  return sum;
}
static int length(const char *format, ...) {
  char text[32];
  va_list list;
  va_start(list, format);
  int written = vsnprintf(text, sizeof text, format, list);
  va_end(list);
  return written + !!isdigit(text[0]);
}
double f(int n, const double *x) {
  atomic_int calls = 0;
  int k = n, product, expected = 3;
  assert(n > 0);
  __asm__ volatile("/* $0 */" : "+r"(k) : "r"(n) : "memory");
  calls++;
  atomic_fetch_add(&calls, 2);
  atomic_compare_exchange_strong(&calls, &expected, 5);
  __sync_fetch_and_add(&k, 1);
  __builtin_mul_overflow(k, 3, &product);
  double s = x[0] * total(3, 1, k, 2) + x[1] * x[1] * atomic_load(&calls) + x[2] * product;
  return s + x[3] * x[0] * (__builtin_popcount(k) + length("%d!", 42) + __builtin_constant_p(k));
}
