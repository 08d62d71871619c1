"""--minimize --of, standard errors, and the glue of --mode=problem --of, beside SciPy."""

import json
from xml.etree import ElementTree

import numpy as np
from scipy.optimize import least_squares
from workplace import BUILD, CLANG, ROOT, Workplace

DECAY = """
#include <math.h>
void misfit(int n, const double *p, const double *t, const double *y, double *r) {
  for (int i = 0; i < n; i++) r[i] = p[0] * exp(-p[1] * t[i]) + p[2] - y[i];
}
"""
T = np.linspace(0, 6, 25)
Y = 2 * np.exp(-0.5 * T) + 0.3 + np.random.default_rng(1).normal(0, 0.02, T.size)
TIGHT = {"xtol": 1e-15, "ftol": 1e-15, "gtol": 1e-15, "jac": "cs"}


def data(y=Y):
    return f"n={T.size}, t={{{','.join(map(str, T))}}}, y={{{','.join(map(str, y))}}}"


def reference(y=Y, **options):
    return least_squares(
        lambda p: p[0] * np.exp(-p[1] * T) + p[2] - y, [1, 0.3, 0], **TIGHT, **options
    )


class LeastSquares(Workplace):
    def fit(self, flags="", y=Y, source=DECAY):
        self.write("a.c", source)
        at = f"--at '{data(y)}, p={{1,0.3,0}}'"
        return self.gadc_json(f"a.c --wrt p --of r --minimize {at} {flags}")

    def test_the_fit_and_its_errors(self):
        expected = reference()
        covariance = np.linalg.inv(expected.jac.T @ expected.jac) * 2 * expected.cost / 22
        for flags in ("", "--method=lm -fdisable-analysis=all", "--method=lbfgs"):
            with self.subTest(flags):
                result = self.fit(flags)
                self.assert_close(
                    [result["f"] / 2, *result["x"]["p"]], [expected.cost, *expected.x], 1e-7
                )
                np.testing.assert_allclose(result["covariance"], covariance, 1e-6)
                np.testing.assert_allclose(
                    result["standard_errors"]["p"], np.sqrt(covariance.diagonal()), 1e-6
                )
                self.assertEqual((result["degrees_of_freedom"], result["warnings"]), (22, []))

    def test_residuals_that_are_never_written_are_not_data(self):
        source = DECAY.replace("double *r)", "double r[100])").replace("r[i] =", "r[2 * i] +=")
        plain, sparse = self.fit(), self.fit(source=source)
        self.assertEqual(sparse["degrees_of_freedom"], 22)
        np.testing.assert_allclose(sparse["covariance"], plain["covariance"], 1e-6)

    def test_the_summary_counts_only_written_residuals(self):
        self.write("a.c", DECAY.replace("double *r)", "double r[100])"))
        done = self.gadc(f"a.c --wrt p --of r --minimize --at '{data()}, p={{1,0.3,0}}'")
        self.assertIn("over 25 residuals", done.stdout)

    def test_residuals_that_are_masked_to_zero_are_pointed_out(self):
        result = self.fit(source=DECAY.replace("r[i] =", "r[i] = i % 2 ? 0 :"))
        self.assertIn("12 residuals are 0 and without slope", result["warnings"][0])

    def test_a_start_that_is_not_finite_names_the_residual(self):
        self.write("a.c", DECAY.replace("p[2]", "sqrt(p[2] * t[i])"))
        for start, message in ("-1", "residual 1, from 0, is "), ("0", "no finite slope in p[2]"):
            line = f"a.c --wrt p --of r --minimize --at '{data()}, p={{1,1,{start}}}'"
            self.assertIn(message, self.gadc(line, status=1).stdout)

    def test_a_kink_gives_no_errors(self):
        self.write(
            "a.c",
            "#include <math.h>\ndouble f(double x) { return fabs(exp(x) - 2) + 0.1 * x * x; }",
        )
        result = self.gadc_json("a.c --minimize --standard-errors --at x=0.3")
        self.assertNotIn("standard_errors", result)
        self.assertIn("f has a kink here", result["warnings"][0])

    def test_residuals_that_make_a_kink_give_no_errors(self):
        source = DECAY.replace("r[i] = ", "r[i] = sqrt(fabs(").replace("y[i];", "y[i]));")
        result = self.fit(source=source)
        self.assertNotIn("standard_errors", result)
        self.assertIn("f has a kink here", result["warnings"][0])

    def test_likely_slips_are_pointed_out(self):
        self.write("a.c", DECAY)
        self.write("y.csv", "2\n1\n0.6\n0.5\n")
        line = "a.c --of r --minimize --at 'n=4, p={1,1,0}, t={0,1,2,3,4}, y=@y.csv'"
        warnings = self.gadc(f"{line} --record=run.csv").stderr
        self.assertIn("--record has nothing to write", warnings)
        self.assertIn("'t' has 5 values, but only 4 (n) will be used", warnings)
        self.assertIn("'y' is read from a file, but is fitted too", warnings)

    def test_losses(self):
        y = Y + 3 * (np.arange(T.size) % 9 == 4)
        for loss in ("huber", "cauchy"):
            with self.subTest(loss):
                result, expected = (
                    self.fit(f"--loss='{loss}(0.05)'", y),
                    reference(y, loss=loss, f_scale=0.05),
                )
                self.assert_close(
                    [result["f"] / 2, *result["x"]["p"]], [expected.cost, *expected.x], 1e-6
                )

    def test_a_box(self):
        result = self.fit("--on 'p=box(-9,{9,0.4,9})'")
        self.assert_close(result["x"]["p"], reference(bounds=(-9, [9, 0.4, 9])).x, 1e-6)
        self.assertIsNone(result["standard_errors"]["p"][1])
        self.assertIn("p[1] is on a bound", result["warnings"][0])

    def test_the_report_names_what_the_data_cannot_tell_apart(self):
        self.write("a.c", DECAY.replace("+ p[2]", "* p[2]"))
        line = f"a.c --wrt p --of r --minimize --at '{data()}, p={{1,1,1}}' --plot=p.svg"
        text = self.gadc(line).stdout
        self.assertRegex(text, r"(?m)^f = .*\n(.*\n)+p\[0\] .* none\np\[1\] +0\.3\d+ \+/- 0\.0")
        self.assertIn("warning: the data cannot tell p[0] and p[2] apart", text)
        dots = ElementTree.fromstring(self.read("p.svg")).findall(".//{*}circle")
        self.assertEqual(len(dots), T.size)

    def test_arrays_of_structs_in_float_and_residuals_that_accumulate(self):
        self.write(
            "a.c",
            """
        struct line { float slope, unused, offset; };
        void f(const struct line lines[2], float r[6]) {
          for (int i = 0; i < 6; i++) r[i] += lines[i / 3].slope * i + lines[i / 3].offset - i * i;
        }""",
        )
        result = self.gadc_json("a.c --wrt lines.slope,lines.offset --of r --minimize")
        self.assert_close(result["x"]["lines.slope"], [2, 8], 1e-4)
        self.assert_close(result["x"]["lines.offset"], [-1 / 3, -46 / 3], 1e-4)
        self.assert_close(result["standard_errors"]["lines.slope"], [3**-0.5] * 2, 1e-4)

    def test_metrics_are_recorded_once_at_each_accepted_point(self):
        source = "#include <gad/diagnostics.h>\n" + DECAY.replace(
            "  for", '  GAD_METRIC("rate", p[1], GAD_SUM);\n  for'
        )
        result = self.fit("--record=run.jsonl", source=source)
        records = [json.loads(line) for line in self.read("run.jsonl").splitlines()]
        self.assertEqual([record["step"] for record in records], [*range(result["iterations"] + 1)])
        self.assertEqual([records[0]["value"], records[-1]["value"]], [0.3, result["x"]["p"][1]])

    def test_a_likelihood(self):
        source = """
        #include <math.h>
        double f(int n, double mean, double deviation, const double *t, const double *y) {
          double sum = 0;
          for (int i = 0; i < n; i++) sum += log(deviation) + pow((y[i] - mean) / deviation, 2) / 2;
          return sum;
        }"""
        self.write("a.c", source)
        result = self.gadc_json(
            f"a.c --wrt mean,deviation --minimize --standard-errors --at '{data()}'"
        )
        errors = result["standard_errors"]
        self.assert_close(errors["mean"] + errors["deviation"], [Y.std() / 5, Y.std() / 50**0.5])

    def test_misuse(self):
        self.write("a.c", DECAY + "double f(const double x[2]) { return x[0] * x[1]; }")
        residuals = "--fn misfit --wrt p --of r --at n="
        for flags, status, message in [
            ("--fn f --method=lm", 2, "name the array of residuals with --of"),
            ("--fn f --loss='huber(1)'", 2, "name the array of residuals with --of"),
            ("--fn f --loss=huber", 2, "with a positive number for D"),
            ("--fn f --loss='huber(1)x'", 2, "with a positive number for D"),
            ("--fn f --tolerance=0", 2, "takes a positive number"),
            ("--fn f --standard-errors --on x=sphere", 2, "'x' is on a manifold"),
            ("--fn misfit --at n=3", 1, "name them with --of"),
            (f"{residuals}0", 1, "nothing to fit"),
            (f"{residuals}5 --method=newton", 1, "use lm"),
        ]:
            with self.subTest(flags):
                self.assertIn(message, self.gadc(f"a.c --minimize {flags}", status=status).stderr)


MEMBERS = """
#include "model.h"
void f(Model model, double shift, Out *out) {
  for (int i = 0; i < 4; i++) out->r[i] += model.w[0] * i + shift - model.y[i];
  out->prior = model.bias - 7;
}
"""
MODEL = """#pragma once
typedef struct { double bias; const double *w, *y; } Model;
typedef struct { float *r, prior, spare[3]; } Out;
"""
MAIN = r"""
#include <stdio.h>
#include "a_grad.h"
int main(void) {
  double w = 0, shift = 0;
  Model model = {0, &w, (double[]){1, 3, 4, 8}};
  Out out = {(float[4]){9, 9, 9, 9}, 9, {9}};
  gad_problem *problem = f_problem(&model, &shift, &out);
  gad_optimizer *optimizer = gad_optimizer_create(problem, NULL, NULL);
  gad_solve(optimizer);
  gad_uncertainty *fit = gad_uncertainty_create(optimizer, NULL);
  printf("%d %f %f %f %f", gad_get_status(optimizer)->converged, model.bias, w, shift,
         fit->standard_errors[1]);
  gad_uncertainty_destroy(fit);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
}
"""


class Problem(Workplace):
    def test_members_scalars_and_float_residuals(self):
        for name, text in ("a.c", MEMBERS), ("model.h", MODEL), ("main.c", MAIN):
            self.write(name, text)
        self.gadc("a.c --wrt model.bias,model.w,shift --of out --mode=problem")
        strict = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/runtime/include"]
        self.call(CLANG, *strict, "-fsyntax-only", "a_grad.c")
        libraries = [BUILD / "gad-runtime/libgad.a", "-llapacke", "-lopenblas", "-lm"]
        self.call("gcc", *strict, "-fsanitize=address,undefined", "main.c", "a_grad.c", *libraries)
        found = [float(word) for word in self.call("./a.out").stdout.split()]
        self.assert_close(found, [1, 7, 2.2, 0.7, 0.18**0.5], 1e-4)

    def test_part_of_each_element_is_refused(self):
        self.write(
            "a.c",
            "struct s { double a, b; };\n"
            "void f(const struct s p[2], double r[2]) { r[0] = p[0].a; r[1] = p[1].a * p[1].b; }",
        )
        done = self.gadc("a.c --wrt p.a --of r --mode=problem", status=1)
        self.assertIn("not a plain array", done.stderr)
