"""--minimize, and the glue of --mode=problem."""

import json
import signal
import subprocess
from xml.etree import ElementTree

from workplace import BUILD, CLANG, GADC, ROOT, Workplace

ROSENBROCK = """
double rosenbrock(const double *x) {
  return 100 * (x[1] - x[0] * x[0]) * (x[1] - x[0] * x[0]) + (1 - x[0]) * (1 - x[0]);
}
"""
BOWL = "double bowl(const double *x) { return x[0] * x[0] + x[1] * x[1]; }"
RAYLEIGH = """
double f(int n, int k, const double *y) {
  double sum = 0;
  for (int i = 0; i < n; i++)
    for (int j = 0; j < k; j++) sum += (i + 1) * y[i * k + j] * y[i * k + j];
  return sum;
}
"""


class Minimize(Workplace):
    def fit(self, source, flags, status=0):
        self.write("a.c", source)
        return self.gadc_json(f"a.c --minimize {flags}", status=status)

    def test_second_order_methods(self):
        for method in ("lbfgs", "bfgs", "newton", "newton-cg"):
            with self.subTest(method):
                result = self.fit(ROSENBROCK, f"--method={method} --at 'x={{-1.2,1}}'")
                self.assertTrue(result["converged"])
                self.assert_close([result["f"], *result["x"]["x"]], [0, 1, 1], 1e-6)
                self.assertGreaterEqual(result["evaluations"], result["iterations"])
                self.assertEqual(result["hessian_products"] > 0, method.startswith("newton"))

    def test_one_static_step_and_its_events(self):
        flags = "--method=gradient --line-search=static --step=0.1 --max-iterations=1 --events"
        result = self.fit(BOWL, f"{flags} --at 'x={{1,-2}}'", status=1)
        self.assertFalse(result["converged"])
        self.assert_close([result["f"], *result["x"]["x"]], [3.2, 0.8, -1.6])
        phases = ("gradient", "retraction_application", "gradient")
        self.assertEqual(result["events"], [[p, e] for p in phases for e in ("enter", "exit")])

    def test_constraints(self):
        result = self.fit(ROSENBROCK, "--at 'x={-1.2,1}' --on 'x=box(-inf,{0.5,inf})'")
        self.assert_close(result["x"]["x"], [0.5, 0.25], 1e-6)
        for geometry, columns, least in (
            ("sphere", 1, 1),
            ("stiefel(5,2)", 2, 3),
            ("grassmann(n,k)", 2, 3),
        ):
            with self.subTest(geometry):
                result = self.fit(RAYLEIGH, f"--at 'n=5, k={columns}' --on 'y={geometry}'")
                self.assert_close([result["f"]], [least])

    def test_bad_constraints(self):
        self.write("a.c", BOWL)
        for flags, status, message in [
            ("--on x=ball", 2, "--on takes"),
            ("--on y=sphere", 2, "the variables are x"),
            ("--on 'x=stiefel(3,2)'", 2, "not 3 by 2"),
            ("--on 'x=box({1,2,3},9)'", 2, "needs 1 or 2"),
            ("--on x=sphere --at 'x={3,4}'", 1, "cannot minimize"),
            ("--on 'x=box(0,1)' --method=bfgs", 1, "cannot minimize"),
        ]:
            with self.subTest(flags):
                self.assertIn(message, self.gadc(f"a.c --minimize {flags}", status=status).stderr)

    def test_scalars_members_floats_and_scratch(self):
        source = """
        struct line { float slope; const float *t; };
        float f(int n, const struct line *line, float offset, const float *y, float *residual) {
          float sum = 0;
          for (int i = 0; i < n; i++) residual[i] = offset + line->slope * line->t[i] - y[i];
          for (int i = 0; i < n; i++) sum += residual[i] * residual[i];
          return sum;
        }"""
        result = self.fit(source, "--wrt line.slope,offset --at 'n=3, line.t={0,1,2}, y={1,3,5}'")
        self.assertEqual(list(result["x"]), ["line.slope", "offset"])
        self.assert_close(result["x"]["line.slope"] + result["x"]["offset"], [2, 1], 1e-3)

    def test_reports(self):
        self.write("a.c", ROSENBROCK)
        done = self.gadc("a.c --minimize --timing --trace=t.json --plot=p.svg")
        self.assertRegex(done.stdout, r"(?s)converged after.*x = \{.*Name +Count.*gradient.*TOTAL")
        self.assertIn("gradient", json.dumps(json.loads(self.read("t.json"))))
        curves = ElementTree.fromstring(self.read("p.svg")).findall("{*}polyline")
        self.assertEqual([len(curve.get("points").split()) > 5 for curve in curves], [True, True])

    def test_a_plot_never_replaces_the_data(self):
        self.write("a.c", BOWL)
        self.write("x.txt", "1 2\n")
        done = self.gadc("a.c --minimize --at x=@x.txt --plot=x.txt", status=1)
        self.assertEqual((done.stdout, self.read("x.txt")), ("", "1 2\n"))

    def test_a_function_that_ends_the_program_leaves_the_best_point(self):
        for ending in ("abort()", "exit(0)"):
            with self.subTest(ending):
                source = "#include <stdlib.h>\n"
                source += f"double f(double x) {{ if (x < 2) {ending}; return x * x * x * x; }}"
                result = self.fit(source, "--at x=10 --plot=p.svg --timing", status=1)
                (x,) = result["x"]["x"]
                self.assertEqual(
                    (result["converged"], result["reason"]), (False, "callback failed")
                )
                self.assertTrue(2 <= x < 10)
                self.assert_close([result["f"]], [x**4])

    def test_a_fit_that_fails_at_once_keeps_its_value_and_an_earlier_record(self):
        source = "#include <math.h>\ndouble f(double x) { return 2 + sqrt(x); }"
        self.write("run.csv", "earlier\n" * 99)
        self.assertEqual(self.fit(source, "--at x=0 --record=run.csv", status=1)["f"], 2)
        self.assertEqual(self.read("run.csv"), "earlier\n" * 99)
        self.fit(BOWL, "--record=run.csv")
        self.assertEqual(self.read("run.csv"), "step,name,split,reducer,value,count,meta\n")

    def test_a_looser_tolerance_ends_sooner(self):
        source = "double f(double x) { return 1 + x * x * x * x; }"
        tight, loose = (self.fit(source, f"--at x=3 {flag}") for flag in ("", "--tolerance=0.01"))
        self.assertLess(loose["iterations"], tight["iterations"] / 2)
        self.assertLess(loose["f"], 1.0002)

    def test_an_interrupt_prints_the_best_point(self):
        self.write(
            "a.c",
            "#include <stdio.h>\nstatic int calls;\ndouble f(double x) {\n"
            '  if (++calls == 5) fputs("under way\\n", stderr);\n  return x * x;\n}\n',
        )
        flags = "--method=gradient --line-search=static --step=1e-12 --max-iterations=2000000000"
        command = [GADC, "a.c", "--minimize", "--json", "--at", "x=1", *flags.split()]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        with subprocess.Popen(command, cwd=self.folder, text=True, **pipes) as process:
            self.assertEqual(process.stderr.readline(), "under way\n")
            process.send_signal(signal.SIGINT)
            result = json.loads(process.communicate()[0])
        self.assertEqual((process.returncode, result["reason"]), (1, "cancelled"))
        self.assertLess(result["f"], 1)
        self.assert_close([result["f"]], [result["x"]["x"][0] ** 2], 1e-15)


SOLVE = r"""
#include <stdio.h>
#include "a_grad.h"
static void solve(gad_problem *problem, gad_method method) {
  gad_options options;
  gad_options_defaults(&options, sizeof options);
  options.method = method;
  gad_error error;
  gad_optimizer *optimizer = gad_optimizer_create(problem, &options, &error);
  if (optimizer) gad_solve(optimizer);
  if (!optimizer || !gad_get_status(optimizer)->converged)
    puts(optimizer ? "stopped" : error.message);
  gad_optimizer_destroy(optimizer);
  gad_problem_destroy(problem);
}
"""
LINE = """
double f(int n, const double *w, double offset, const double *y, double *residual) {
  double sum = 0;
  for (int i = 0; i < n; i++) residual[i] = offset + w[0] * i - y[i];
  for (int i = 0; i < n; i++) sum += residual[i] * residual[i];
  return sum;
}
"""
LINE_MAIN = r"""
int main(void) {
  double w = 0, offset = 0, residual[3];
  solve(f_problem(3, &w, &offset, (double[]){1, 3, 5}, residual), METHOD);
  printf("%.9f %.9f\n", w, offset);
}
"""
MODEL = "typedef struct { int n; float bias[2]; const float *w, *target; } Model;\n"
MODEL_LOSS = """
#include "model.h"
float f(Model model) {
  float sum = (model.bias[0] - 7) * (model.bias[0] - 7) + model.bias[1] * model.bias[1];
  for (int i = 0; i < model.n; i++)
    sum += (model.w[i] - model.target[i]) * (model.w[i] - model.target[i]);
  return sum;
}
"""
MODEL_MAIN = r"""
int main(void) {
  float w[2] = {0};
  Model model = {2, {1, 1}, w, (float[]){3, 4}};
  solve(f_problem(&model), METHOD);
  printf("%f %f %f %f\n", model.bias[0], model.bias[1], w[0], w[1]);
}
"""


class Problem(Workplace):
    def solve(self, source, main, flags, method):
        self.write("a.c", source)
        self.write("main.c", SOLVE + main)
        self.assertIn("gad_problem *f_problem(", self.gadc(f"a.c {flags}").stderr)
        strict = ["-Wall", "-Wextra", "-Werror", f"-I{ROOT}/runtime/include"]
        self.call(CLANG, *strict, "-fsyntax-only", "a_grad.c")
        self.call(CLANG, *strict, "-fsyntax-only", "-x", "c++", "-include", "a_grad.h", "/dev/null")
        sources = ["main.c", "a_grad.c", *([] if "--embed" in flags else ["a.c"])]
        libraries = [BUILD / "gad-runtime/libgad.a", "-llapacke", "-lopenblas", "-lm"]
        sanitize = "-fsanitize=address,undefined"
        self.call("gcc", *strict, sanitize, f"-DMETHOD=GAD_METHOD_{method}", *sources, *libraries)
        return [float(word) for word in self.call("./a.out").stdout.split()]

    def test_arrays_scalars_and_scratch(self):
        for flags, method in (
            ("problem", "BFGS"),
            ("problem --embed", "LBFGS"),
            ("problem,hvp", "NEWTON"),
        ):
            with self.subTest(flags):
                found = self.solve(LINE, LINE_MAIN, f"--wrt w,offset --mode={flags}", method)
                self.assert_close(found, [2, 1], 1e-7)

    def test_members_in_float(self):
        self.write("model.h", MODEL)
        for modes, method in (
            ("problem", "LBFGS"),
            ("problem,hvp --length 'model.w[2]'", "NEWTON_CG"),
        ):
            with self.subTest(modes):
                flags = f"--wrt model.bias,model.w --mode={modes}"
                self.assert_close(
                    self.solve(MODEL_LOSS, MODEL_MAIN, flags, method), [7, 0, 3, 4], 1e-3
                )

    def test_a_written_variable_is_refused(self):
        self.write("a.c", LINE)
        self.assertIn("the function writes it", self.gadc("a.c --mode=problem", status=1).stderr)
