/* A threaded interpreter with a static table of label addresses.
 * x: 0.7 -0.4 1.3 0.25
 * value: 0.969
 * gradient: 0.64 0.665 0.95 1.02
 */
double f(int n, const double *x) {
  static const void *const table[] = {&&push, &&add, &&multiply, &&stop};
  static const unsigned char program[] = {0, 0, 2, 0, 1, 0, 0, 1, 2, 3};
  double stack[4];
  int top = 0, next = 0, at = 0;
  goto *table[program[at++]];
add:
  top--, stack[top - 1] += stack[top];
  goto *table[program[at++]];
push:
  stack[top++] = x[next++ % n];
  goto *table[program[at++]];
multiply:
  top--, stack[top - 1] *= stack[top];
  goto *table[program[at++]];
stop:
  return stack[0];
}
