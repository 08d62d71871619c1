"""Where a zero meets an infinity and both move, a derivative is right or NaN, and nothing else."""

import ctypes
import math

from library import MODES, Loading, array, in_floats

# The slope at x = 0, from the side where there is one.
SLOPES = {
    "cbrt(x * x * x)": 1,
    "cbrt(pow(x, 3))": 1,
    "cbrt(x * (x * (x + 8 * x * x)))": 1,
    "cbrt(6 * (x - sin(x)))": 1,
    "cbrt(2 * x * (1 - cos(x)))": 1,
    "pow(x * x * x, 1.0 / 3)": 1,
    "pow(cbrt(x), 3)": 1,
    "cbrt(x) * cbrt(x) * cbrt(x)": 1,
    "sqrt(x) * sqrt(x)": 1,
    "cos(sqrt(x))": -0.5,
    "1 / (1 / x)": 1,
    "1 / (1 + 1 / x)": 1,
    "atan(1 / x)": -1,
    "sqrt(x) * sqrt(x + x * x)": 1,
    "sqrt(x) * sin(sqrt(x))": 1,
    "(1 + sqrt(x)) * exp(-sqrt(x))": -0.5,
    "exp(sqrt(x)) + exp(-sqrt(x))": 1,
    "hypot(sqrt(x), 1)": 0.5,
    "exp(log(x) - x)": 1,
    "log(exp(log(x) + 1) + exp(log1p(-x)))": math.e - 1,
    "1 / (1 + exp(-log(x / (1 - x))))": 1,
    "1 / (1 + exp(log((1 - x) / x)))": 1,
    "tanh(atanh(1 - x))": -1,
}
SOURCE = """
double NAME(int n, const double xs[n]) {
  double sum = 0;
  for (int i = 0; i < n; i++) { real x = xs[i]; sum += EXPRESSION; }
  return sum;
}
"""
# Here the root or logarithm is the same in every iteration, and is moved out of the loop.
HOISTED = """
double NAME(int n, const double xs[1], const double *ones) {
  double sum = 0;
  for (int i = 0; i < n; i++) { double x = xs[0], one = ones[i]; sum += EXPRESSION; }
  return sum;
}
"""
COUNT = 11


class Undetermined(Loading):
    def slopes(self, library, name):
        def run(mode, *more):
            getattr(library, f"{name}_{mode}")(COUNT, array([0] * COUNT), *more)

        rows = {mode: array([0] * COUNT) for mode in ("grad", "pullback", "jacobian", "hvp")}
        ones, total = array([1] * COUNT), ctypes.c_double()
        run("grad", rows["grad"])
        run("pullback", ctypes.c_double(1), rows["pullback"])
        run("jacobian", rows["jacobian"])
        run("hvp", ones, rows["hvp"], array([0] * COUNT))
        run("tangent", ones, ctypes.byref(total))
        return {**rows, "tangent": [total.value / COUNT]}

    def test_none_outside_the_loop_either(self):
        terms = ("exp(one * log(x))", "(1 + one * sqrt(x)) * exp(-one * sqrt(x))")
        source = "".join(
            HOISTED.replace("NAME", f"f{number}").replace("EXPRESSION", term)
            for number, term in enumerate(terms)
        )
        library = self.load(source, "--fn f0 --wrt xs --fn f1 --wrt xs")
        for number, term in enumerate(terms):
            slope = array([0])
            getattr(library, f"f{number}_grad")(COUNT, array([0]), array([1] * COUNT), slope)
            self.assertTrue(math.isnan(slope[0]), term)

    def test_nor_in_a_mixture_whose_terms_pass_through_an_array(self):
        library = self.load(
            """double f(int n, const double w[n], const double mean[n]) {
              double term[n], top = -INFINITY, sum = 0;
              for (int c = 0; c < n; c++) {
                term[c] = log(w[c]) - 0.5 * (1 - mean[c]) * (1 - mean[c]);
                top = fmax(top, term[c]);
              }
              for (int c = 0; c < n; c++) sum += exp(term[c] - top);
              return top + log(sum); }""",
            "--fn f --wrt w,mean --mode=tangent",
        )
        slope = ctypes.c_double()

        def along(d_w, d_mean):
            arrays = map(array, ([0, 1], [0.5, 2], d_w, d_mean))
            library.f_tangent(2, *arrays, ctypes.byref(slope))
            return slope.value

        self.assertTrue(math.isnan(along([1, 0], [0, 0])))
        self.assertAlmostEqual(along([0, 1], [0, 0]), 1)
        self.assertAlmostEqual(along([0, 0], [1, 1]), -1)

    def test_no_wrong_number(self):
        source = "".join(
            SOURCE.replace("NAME", f"f{number}").replace("EXPRESSION", expression)
            for number, expression in enumerate(SLOPES)
        )
        requests = "".join(f" --fn f{number}" for number in range(len(SLOPES)))
        requests += f" --mode={','.join(mode for mode in MODES if mode != 'hessian')}"
        for text, flags in (
            (source.replace("real", "double"), ""),
            (in_floats(source), "-fdisable-analysis=all"),
        ):
            library = self.load(text, requests, flags, "gcc -O1 -march=native")
            for number, (expression, slope) in enumerate(SLOPES.items()):
                for mode, found in self.slopes(library, f"f{number}").items():
                    with self.subTest(expression, mode=mode, flags=flags):
                        wrong = [each for each in found if not math.isnan(each) and each != slope]
                        self.assertEqual(wrong, [])
