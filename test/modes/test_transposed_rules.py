"""A function with one rule uses it in every mode, or the other is asked for by name."""

from workplace import Workplace

# No derivative passes through `frozen`, so a mode that used a body instead of its rule would be 0.
PRELUDE = """\
#include <complex.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef __GADC__
#pragma gad constant
#endif
static double frozen(double v) { return v; }
"""

ROOT = "static double root(double a) { return frozen(cbrt(a)); }\n"
DOT = """static double dot(int n, const double *a, const double *b) {
  double s = 0;
  for (int i = 0; i < n; i++) s += a[i] * b[i];
  return frozen(s);
}
"""
MIX = """struct pair { double a, b; };
static struct pair mix(struct pair p) { return (struct pair){frozen(p.a * p.b), frozen(sin(p.b))}; }
"""
USE_MIX = """struct pair p = {x[0], x[1]};
  for (int i = 0; i < 3; i++) { p = mix(p); p.b += x[i]; }
  s = p.a * p.b;"""
LAYER = """struct layer { int n; double gain; const double *w; };
static double energy(const struct layer *m) {
  double s = 0;
  for (int i = 0; i < m->n; i++) s += m->gain * m->w[i] * m->w[i];
  return frozen(s);
}
"""
USE_DOT = "for (int i = 0; i + 2 < n; i++) s += sin(dot(3, x + i, x) + dot(3, weights, x + i));"
COPY = "double y[n]; memcpy(y, x, sizeof y);"
SUM = "for (int i = 0; i < n; i++) s += sin(y[i]);"

# Each has functions with their rules, and statements that set `s` from `x`.
PULLBACKS = {
    "root": (
        ROOT
        + """void root_pullback(double a, double seed, double *d_a) {
          if (seed == 0) return;
          double r = root(a);
          if (d_a) *d_a += seed / (3 * r * r);
        }""",
        "for (int i = 0; i < n; i++) s = root(2 + s * s + x[i]) * root(n);",
    ),
    "power": (
        """static float power(float a, float b) { return frozen(powf(a, b)); }
        void power_pullback(float a, float b, float seed, float *d_a, float *d_b) {
          if (d_b) abort();
          *d_a += seed * b * power(a, b - 1);
        }""",
        "s = power(x[0] - 3, 3) * x[1];",
    ),
    "dot": (
        DOT
        + """void dot_pullback(int n, const double *a, const double *b, double seed, double *d_a,
                               double *d_b) {
          for (int i = 0; i < n; i++) {
            if (d_a) d_a[i] += seed * b[i];
            if (d_b) d_b[i] = d_b[i] + seed * a[i];
          }
        }""",
        USE_DOT,
    ),
    "softmax": (
        """static void softmax(int n, double *y) {
          double total = 0;
          for (int i = 0; i < n; i++) total += exp(y[i]);
          for (int i = 0; i < n; i++) y[i] = frozen(exp(y[i]) / total);
        }
        void softmax_pullback(int n, double *y, double *d_y) {
          double *p = malloc(n * sizeof *p), total = 0, mean = 0;
          for (int i = 0; i < n; i++) total += p[i] = exp(y[i]);
          for (int i = 0; i < n; i++) mean += d_y[i] * p[i] / total;
          for (int i = 0; i < n; i++) d_y[i] = p[i] / total * (d_y[i] - mean);
          free(p);
        }""",
        f"{COPY} softmax(n, y); y[0] *= 3; softmax(n - 1, y); {SUM}",
    ),
    "shift": (
        """static void shift(int n, const double *from, double *to) {
          for (int i = 0; i < n; i++) to[i] = frozen(from[i] * from[i]);
        }
        void shift_pullback(int n, const double *from, double *to, double *d_from, double *d_to) {
          for (int i = n - 1; i >= 0; i--) {
            double seed = d_to[i];
            d_to[i] = 0;
            d_from[i] += 2 * from[i] * seed;
          }
        }""",
        f"{COPY} shift(n - 1, y + 1, y); shift(n, y, y); shift(2, x, y); {SUM}",
    ),
    "solve": (
        """static void solve(int n, const double *l, const double *b, double *z) {
          for (int i = 0; i < n; i++) z[i] = frozen(b[i] - (i ? l[i] * z[i - 1] : 0));
        }
        void solve_pullback(int n, const double *l, const double *b, double *z, double *d_l,
                            double *d_b, double *d_z) {
          double solution[n], carried = 0;
          solve(n, l, b, solution);
          for (int i = n - 1; i >= 0; i--) {
            carried += d_z[i];
            if (d_b) d_b[i] += carried;
            if (d_l && i) d_l[i] -= carried * solution[i - 1];
            carried *= -l[i];
          }
          memset(d_z, 0, n * sizeof *d_z);
        }""",
        f"{COPY} solve(n, x, x, y); {SUM}",
    ),
    "mix": (
        MIX
        + """void mix_pullback(struct pair p, struct pair seed, struct pair *d_p) {
          d_p->a += seed.a * p.b;
          d_p->b += seed.a * p.a + seed.b * cos(p.b);
        }""",
        USE_MIX,
    ),
    "energy": (
        LAYER
        + """void energy_pullback(const struct layer *m, double seed, struct layer *d_m) {
          for (int i = 0; i < m->n; i++) {
            d_m->gain += seed * m->w[i] * m->w[i];
            if (d_m->w) ((double *)d_m->w)[i] += 2 * seed * m->gain * m->w[i];
          }
        }""",
        "struct layer a = {n, x[0], x}, b = {3, x[1], weights}; s = energy(&a) * energy(&b);",
    ),
    "square": (
        """static double complex square(double complex z) {
          return frozen(creal(z * z)) + I * frozen(cimag(z * z));
        }
        void square_pullback(double complex z, double complex seed, double complex *d_z) {
          *d_z += seed * conj(2 * z);
        }""",
        "double complex z = square(x[0] + I * x[1]); s = creal(z) * exp(cimag(z));",
    ),
}

TANGENTS = {
    "root": (
        ROOT
        + """double root_tangent(double a, double d_a, double *d_result) {
          double r = root(a);
          *d_result = d_a != 0 ? d_a / (3 * r * r) : 0;
          return r;
        }""",
        PULLBACKS["root"][1],
    ),
    "dot": (
        DOT
        + """double dot_tangent(int n, const double *a, const double *b, const double *d_a,
                                const double *d_b, double *d_result) {
          *d_result = 0;
          for (int i = 0; i < n; i++) *d_result += (d_a ? d_a[i] * b[i] : 0) + a[i] * d_b[i];
          return dot(n, a, b);
        }""",
        f"{USE_DOT} {COPY} s *= dot(n, y, y); y[1] = s; {SUM}",
    ),
    "mix": (
        MIX
        + """struct pair mix_tangent(struct pair p, struct pair d_p, struct pair *d_result) {
          *d_result = (struct pair){d_p.a * p.b + p.a * d_p.b, cos(p.b) * d_p.b};
          return mix(p);
        }""",
        USE_MIX,
    ),
}

# Each has the function that is asked for, the mode, the rule, and words of the reason.
REFUSED = [
    (
        "root_tangent",
        "tangent",
        "void root_pullback(double a, double seed, double *d_a) { *d_a += fmin(seed * a, 5); }",
        "than scale it and add it",
    ),
    (
        "root_tangent",
        "tangent",
        """void add_to(double *, double);
        void root_pullback(double a, double seed, double *d_a) { add_to(d_a, seed * a); }""",
        "passes a derivative to this call",
    ),
    (
        "root_pullback",
        "gradient",
        """int calls;
        double root_tangent(double a, double d_a, double *d) { calls++; *d = d_a; return a; }""",
        "changes the program's own data",
    ),
    (
        "root_pullback",
        "hvp",
        "double root_tangent(double a, double d_a, double *d) { *d = d_a * rand(); return a; }",
        "would happen twice",
    ),
]


def program(functions, statements):
    return f"""{PRELUDE}{functions}
static const double weights[] = {{0.5, -0.25, 2}};
double f(int n, const double x[n]) {{
  double s = 0;
  {statements}
  return s;
}}
"""


class TransposedRules(Workplace):
    def require_right(self, table, modes):
        for name, (functions, statements) in table.items():
            self.write("a.c", program(functions, statements))
            # The switches reach the calls, but not the rules that are derived.
            for setting in ("", "-fdisable-analysis=all")[: 1 + (name in ("root", "shift"))]:
                with self.subTest(name=name, setting=setting):
                    line = f"a.c --fn f --mode={modes} --check --at n=5 {setting}"
                    result = self.gadc_json(line, env={"CFLAGS": "-O1 -fsanitize=address"})
                    self.assertEqual(result["verdict"], "agrees")

    def test_a_pullback_gives_the_tangent(self):
        self.require_right(PULLBACKS, "tangent,hessian")

    def test_a_tangent_rule_gives_the_pullback(self):
        self.require_right(TANGENTS, "gradient,hvp")

    def test_a_jacobian_has_one_of_each(self):
        functions = PULLBACKS["dot"][0] + TANGENTS["root"][0]
        self.require_right({"both": (functions, "s = root(dot(n, x, x));")}, "jacobian")

    def test_a_tangent_rule_overwrites_what_a_pullback_needs(self):
        functions = f"""{PULLBACKS["shift"][0]}
        void shift_tangent(int n, const double *from, double *to, const double *d_from,
                           double *d_to) {{
          for (int i = 0; i < n; i++) d_to[i] = 2 * from[i] * d_from[i], to[i] = from[i] * from[i];
        }}"""
        self.require_right({"both": (functions, PULLBACKS["shift"][1])}, "hvp,hessian")

    def test_the_missing_rule_is_named(self):
        for missing, mode, rule, reason in REFUSED:
            with self.subTest(reason=reason):
                self.write("a.c", program(ROOT + rule, "s = root(x[0]) * root(x[1]);"))
                errors = self.gadc(f"a.c --fn f --mode={mode}", status=1).stderr
                self.assertIn(f"write '{missing}'", errors)
                self.assertIn(reason, errors)

    def test_no_rule_is_needed_where_no_derivative_passes(self):
        statements = 's = x[0] * root(n); if (root(x[1]) > 9) puts("large");'
        for _, mode, rule, _ in REFUSED[0], REFUSED[2]:
            self.require_right({mode: (ROOT + rule, statements)}, mode)
