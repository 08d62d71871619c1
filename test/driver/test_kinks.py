"""--check and --bisect name the line of a kink, and ask for no bug report there."""

from workplace import Workplace

# The iteration, the clamp and the modulus of y decide things too, but not at the point.
SOURCE = """\
#include <math.h>
static double root(double a) {
  double r = 1;
  for (int k = 0; k < 50 && fabs(r * r - a) > 1e-15; k++) r = 0.5 * (r + a / r);
  return r;
}
__attribute__((noinline)) static double bend(double v, double y) {
  return BEND;
}
double f(int n, const double *x, double y) {
  double sum = fmin(y, 100) * fabs(y);
  for (int i = 0; i < n; i++) sum += root(2 + x[i]) + bend(x[i], y);
  return sum;
}
"""
LINE = [{"file": "a.c", "line": 8}]
POINT = "--at 'n=3, x={0.3,0,0.6}, y=1.5'"


class Kinks(Workplace):
    def run_on(self, bend, line, **options):
        self.write("a.c", SOURCE.replace("BEND", bend))
        return self.gadc_json(f"a.c --fn f {line}", **options)

    def test_each_kind_of_kink_is_named(self):
        for bend in (
            "y * fabs(v)",
            "fmax(v, 0) + fdim(y, 9)",
            "v > 0 ? y * v : 0",
            "y * hypot(v, v * y)",
            "sqrt(y * v * v)",
            "y * floor(v + 1)",
            "y * (int)(v + 1)",
            "fmod(v + y, y)",
            "y * sqrt(v)",
        ):
            with self.subTest(bend):
                result = self.run_on(bend, f"--check {POINT}")
                self.assertEqual(result["kink_lines"], LINE)
                self.assertIn("at a.c:8, where", result["message"])

    def test_a_kink_is_named_among_many_inputs(self):
        result = self.run_on("y * fabs(v)", "--check --at 'n=400, x=0, y=1.5'")
        self.assertEqual(result["kink_lines"], LINE)

    def test_a_smooth_point_has_none(self):
        result = self.run_on("fabs(v - 0.001)", f"--check {POINT}")
        self.assertEqual((result["verdict"], result["kink_lines"]), ("agrees", []))

    def test_there_is_no_hessian_on_a_kink(self):
        for bend in ("y * fabs(v)", "fmax(v, y - 1.5)", "fmax(v, 0) * fmax(v, 0)"):
            with self.subTest(bend):
                result = self.run_on(bend, f"--mode=hvp,hessian --check {POINT}")
                self.assertEqual((result["verdict"], result["kink_lines"]), ("agrees", LINE))

    def test_bisect_names_the_line(self):
        self.write("a.c", SOURCE.replace("BEND", "y * fabs(v)"))
        report = self.gadc(f"a.c --fn f --mode=hessian --bisect {POINT}").stdout
        self.assertIn("    8 | return y * fabs(v);", report)
        self.assertIn("on a kink at a.c:8", report)
        self.assertNotIn("Bug report", report)

    def test_a_branch_in_a_smooth_function_fails_with_its_line(self):
        bend = "v == 0 ? 1 : expm1(v) / v"
        result = self.run_on(bend, f"--check {POINT}", status=1)
        self.assertIn("on a kink at a.c:8", result["message"])
        report = self.gadc(f"a.c --fn f --bisect {POINT}", status=1).stdout
        self.assertIn("cause: the derivative is right nearby", report)
        self.assertNotIn("Bug report", report)

    def test_a_kink_excuses_nothing_that_is_wrong_nearby(self):
        source = SOURCE.replace("BEND", "fabs(v) + frozen(v * y)")
        frozen = "#pragma gad constant\nstatic double frozen(double v) { return v; }\n"
        self.write("a.c", frozen + source)
        self.assertEqual(
            self.gadc_json(f"a.c --fn f --bisect {POINT}", status=1)["cause"], "unknown"
        )
