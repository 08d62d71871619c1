"""--bisect, on a compiler that has been told to make one wrong decision, and on wrong rules."""

import json
import shlex

from workplace import BUILD, Workplace

PROGRAM = """\
#include <math.h>
static double energy(int n, const double *x, const double *w) {
  double sum = 0;
  for (int i = 0; i < n; i++) {
    double shifted = x[i] + 1;
    double weight = w[0];
    sum += weight * sin(shifted);
  }
  return sum;
}
double f(int n, const double *x, const double *w, double *state) {
  double total = energy(n, x, w);
  for (int step = 0; step < n; step++) {
    double old = state[step % 2];
    state[(step + 1) % 2] = cos(old * x[step]);
  }
  double square = total * total;
  return square + state[0];
}
"""
RULES = """\
#include <math.h>
static double cube(double x) { return x * x * x; }
static double half(double x) { return x / 2; }
double outside(int k, double x);
void cube_pullback(double x, double seed, double *d_x) { *d_x += CUBE * x * x * seed; }
void half_pullback(double x, double seed, double *d_x) { *d_x += 0.5 * seed; }
void outside_pullback(int k, double x, double seed, double *d_x) { *d_x += OUTSIDE * k * seed; }
double f(double x) { return cube(x) + half(x) + outside(2, x); }
"""


class Bisect(Workplace):
    def faulty(self, fault, flags, status=1):
        self.write("a.c", PROGRAM)
        words = shlex.split(f"a.c --at n=9 {flags}")
        return self.call(
            BUILD / "gadc_faulty", *words, status=status, env={"GADC_FAULT": fault}
        ).stdout

    def test_a_sound_derivative_passes(self):
        report = self.faulty("", "--bisect", status=0)
        self.assertRegex(report, r"(?s)tolerance of 1e-09.*-fno-vectorize +same +agrees.*\nok:")

    def test_each_analysis_is_traced_to_its_line(self):
        for analysis, line in (("tbr", 14), ("activity", 5), ("useful", 17), ("loop", 6)):
            with self.subTest(analysis):
                result = json.loads(self.faulty(f"{analysis}:{line}", "--bisect --json"))
                found = [result.get(key) for key in ("cause", "analysis", "file", "line")]
                self.assertEqual(found, ["analysis", analysis, "a.c", line])
                self.faulty(f"{analysis}:{line}", f"--check {result['flag']}", status=0)

    def test_the_report_gives_a_way_out(self):
        report = self.faulty("activity:5", "--bisect")
        self.assertIn("the 'activity' analysis makes a wrong decision at a.c:5", report)
        self.assertIn("'#pragma gad disable(activity)' before 'energy'", report)
        self.assertRegex(report, r"(?s)Bug report.*gadc a.c --at n=9 --bisect.*double shifted")

    def blamed(self, macros):
        self.write("a.c", RULES)
        self.write("outside.c", "double outside(int k, double x) { return k * x; }\n")
        self.call("cc", "-c", "outside.c")
        result = self.gadc_json(f"a.c --fn f {macros} --bisect --link outside.o", status=1)
        return result["cause"], result["rules"]

    def test_a_wrong_rule_is_named(self):
        self.assertEqual(self.blamed("-DCUBE=3.03 -DOUTSIDE=1"), ("rule", ["cube_pullback"]))

    def test_so_is_one_whose_function_has_no_body(self):
        self.assertEqual(self.blamed("-DCUBE=3 -DOUTSIDE=1.01"), ("rule", ["outside_pullback"]))

    def test_a_false_pragma_is_pointed_out(self):
        self.write(
            "a.c",
            "#pragma gad constant\nstatic double g(double x) { return x; }\n"
            "double f(double x) { return x * g(x); }\n",
        )
        self.assertIn(
            "'#pragma gad constant' is true of 'g'", self.gadc("a.c --bisect", status=1).stdout
        )

    def test_overlapping_arguments_are_named(self):
        self.write(
            "a.c", "double f(const double *x, double *y) { y[0] = 2 * x[0]; return x[0] * y[0]; }"
        )
        report = self.gadc("a.c --bisect --at 'x={1,2}, y=x'", status=1).stdout
        self.assertIn("no-overlap rule: 'y' and 'x' overlap", report)
        self.assertIn("ok:", self.gadc("a.c -fmay-alias --check --at 'x={1,2}, y=x'").stdout)
