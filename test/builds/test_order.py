"""Calls within one expression are made in the order of the build's compiler."""

import platform
import shutil
import unittest

from workplace import CLANG, Workplace

# Each call leaves its digit in `trace`, and changes what the other operands may read.
HEAD = """\
#include <complex.h>
#include <math.h>
typedef struct { double a, b; } Pair;
double trace, level, cells[2], *cursor, results[99], traces[99];
Pair pair, pairs[2];
double d(int k) { trace = 10 * trace + k; level++, pair.a++; cursor = cells + 1; return k; }
int i(int k) { return d(k) > 1; }
double *p(int k) { return cells + i(k); }
Pair s(int k) { return (Pair){d(k), 1}; }
double two(double a, double b) { return a - 2 * b; }
double first(Pair one, double b) { return one.a + b; }
double (*choose(int k))(double, double) { d(k); return two; }
double f(double x) {
  int exponent;
"""
EXPRESSIONS = """\
two(d(1), d(2))
two(level, d(1))
two(d(1), level + 1)
fma(d(1), d(2), d(3))
ldexp(frexp(8, &exponent), exponent)
isgreater(d(1), d(2))
choose(1)(d(2), d(3))
first(pair, d(1))
creal(__builtin_complex(d(1), d(2)))
creal(d(1) + I * d(2))
creal(I * d(1) + d(2))
sqrt(2 - log(d(1))) * cos(d(2)) - d(3)
-d(1) + d(2)
-d(1) - d(2)
-2 * d(1) + d(2)
i(1) % 6 + i(2) % 6 - i(3)
level + d(1)
level - d(1)
2 * level + d(1)
level < d(1)
p(1)[i(2) - 1]
*(i(1) + p(2))
cells[i(1)] = d(2)
cells[i(1)] = two(d(2), 1)
cells[i(1)] = d(2) + 1
cells[i(1)] += d(2)
cells[i(1)] = level
(*cursor = d(1), cells[0])
(pairs[i(1)] = s(i(2))).a
(pairs[i(1)] = pairs[i(2)]).a
(Pair){.b = d(1), .a = d(2)}.a
(Pair[]){[1].b = d(1), [0] = {d(2)}, [1] = {d(3)}, [0].b = d(4)}[1].b
""".splitlines()
MAIN = r"""
#include <stdio.h>
extern double results[], traces[];
double f(double), f_grad(double, double *);
int main(void) {
  for (int pass = 0; pass < 2; pass++) {
    double slope = 0;
    pass ? f_grad(1, &slope) : f(1);
    for (int k = 0; k < COUNT; k++) printf("%.12g,%g ", results[k], traces[k]);
    puts("");
  }
}
"""
RANDOM = "#include <math.h>\n#include <stdlib.h>\n#include <string.h>\n"
on_x86 = unittest.skipUnless(platform.machine() == "x86_64", "GCC's order is x86's")


class Order(Workplace):
    def test_each_compiler_is_followed(self):
        reset = "trace = level = pair.a = exponent = cells[0] = cells[1] = 0, cursor = cells;"
        lines = [
            f"  {reset} results[{index}] = {text}; traces[{index}] = trace;\n"
            for index, text in enumerate(EXPRESSIONS)
        ]
        self.write("f.c", HEAD + "".join(lines) + "  return x;\n}\n")
        self.write("main.c", MAIN.replace("COUNT", str(len(EXPRESSIONS))))
        for compiler, *emulator in (["gcc"], [CLANG], ["aarch64-linux-gnu-gcc", "qemu-aarch64"]):
            with self.subTest(compiler):
                if not all(map(shutil.which, [compiler, *emulator])):
                    self.skipTest("it is not installed")
                self.gadc(f"f.c --fn f -- {compiler}")
                self.call(compiler, "-w", "-static", "f.c", "f_grad.c", "main.c", "-lm")
                built, derived = (
                    dict(zip(EXPRESSIONS, line.split(), strict=True))
                    for line in self.call(*emulator, "./a.out").stdout.splitlines()
                )
                self.assertEqual(derived, built)

    @on_x86
    def test_a_compiler_that_gadc_was_not_told_of_stops(self):
        counter = (
            "int last; static int next(void) { return last++; } int (*const get)(void) = next;"
        )
        for usual, other, source in (
            ("gcc", CLANG, "double f(double x) { return pow(x * drand48(), drand48()); }"),
            (CLANG, "gcc", counter + "double f(double x) { return pow(x * next(), get()); }"),
        ):
            with self.subTest(usual):
                self.write("f.c", RANDOM + source)
                self.gadc("f.c --fn f", env={"CC": usual})
                self.call(usual, "-c", "f_grad.c")
                said = self.call(other, "-c", "f_grad.c", status=1).stderr
                self.assertRegex(said, r"f.c:4 has calls whose order .* -- \$CC \$CFLAGS")

    def test_but_not_where_the_order_cannot_matter(self):
        self.write(
            "f.c",
            RANDOM
            + """typedef struct { double x, y; } Point;
            double weight;
            long calls;
            static Point point(double a) { return (Point){a, a * a}; }
            static double dot(Point a, Point b) { return a.x * b.x + a.y * b.y; }
            static void twice(double a, double *out) { *out = 2 * a; }
            static double local(double a) { double t; calls++; twice(a, &t); return t; }
            static double heap(double a) {
              double *t = malloc(sizeof *t); twice(a, t); a = *t; free(t); return a; }
            double f(const char *name, const double *x, double *work) {
              double own; twice(x[0], &own); twice(x[1], work);
              return weight * pow(local(x[0]), own + *work) + pow(heap(x[0]), heap(x[1]))
                + dot(point(x[0]), point(x[1])) + pow(strlen(name), strlen(name + 1))
                + pow(local(1), local(2)) + pow(x[0], drand48()) + drand48() * drand48(); }""",
        )
        self.assertNotIn("#error", self.gadc("f.c --fn f --wrt x -o -").stdout)

    def test_an_order_that_rests_on_gcc_s_simplifier_is_refused(self):
        self.write("f.c", RANDOM + "double f(double x) { return x * -(rand() - rand()); }")
        said = self.gadc("f.c -- gcc", status=1).stderr
        self.assertRegex(said, r"(?s)f.c:4:\d+: error: .* order open.* statement of its own")
        self.gadc(f"f.c -- {CLANG}")
