/* K&R definitions, implicit int, undeclared library functions and f2c's pointer shifts.
 * x: 0.7 -0.4 1.3 0.25
 * value: 2.173326426054949
 * gradient: 0.67840735707 -2.5250542264 1.2598993774 0.24228834181
 */
typedef double doublereal;
typedef int integer;
static integer c__1 = 1;
double sqrt(), exp();
static double scaled(v, k) double v; short k; { return v * k; }
static doublereal dnrm2_(n, x, incx) integer *n, *incx; doublereal *x;
{
  integer i__, i__1;
  doublereal sum = 0.;
  --x;
  i__1 = *n;
  i__ = 1;
L10:
  if (i__ > i__1) goto L30;
  if (x[i__] < 0.) goto L20;
  sum += x[i__] * x[i__];
L20:
  i__ += *incx;
  goto L10;
L30:
  return sqrt(sum);
}
static double twice(g, v) double (*g)(), v; { return (*g)(g(v)); }
static double bump(v) double v; { return exp(-v * v); }
double f(int n, const double *x) {
  double copy[8];
  for (int i = 0; i < n; i++) copy[i + 1] = x[i];
  return scaled(dnrm2_(&n, copy + 1, &c__1), 3) * twice(bump, x[1]);
}
