/* _Generic arms of one type, a ?: b, __builtin_choose_expr and __auto_type.
 * x: 0.7 -0.4 1.3 0.25
 * value: 25.094
 * gradient: 32.195 1.8775 3.355 13.676
 */
typedef double real;
typedef struct { double v[2]; } pair;
#define RANK(v) _Generic((v), int: 1.0, real: 2.0, const real *: 3.0, pair: 5.0, default: 4.0)
static pair make(double a, double b) { return (pair){{a, b}}; }
double f(int n, const double *x) {
  int i = 0;
  __auto_type s = RANK(n) * x[0] + RANK(x[1]) * x[1] + RANK(x) * x[2] + RANK(1.0f) * x[3] + RANK(make(1, 2));
  s += (x[i++] ?: 7) * (i - 1 ?: x[1]);
  __builtin_choose_expr(sizeof(int) > 1, s, i) *= x[2];
  pair p = make(s, x[0]), q = n > 9 ? p : make(x[1], p.v[0]);
  p = (pair){{p.v[1], p.v[0]}};
  _Bool flag = 0.5;
  flag++;
  unsigned char small = 250;
  small += 10, small <<= 2, i *= 2.6;
  return (p = q).v[1] * make(x[3], s).v[0] + flag * small * i * x[0] + 1[x];
}
