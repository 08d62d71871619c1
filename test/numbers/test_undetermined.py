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
}
SOURCE = """
double NAME(int n, const double xs[n]) {
  double sum = 0;
  for (int i = 0; i < n; i++) { real x = xs[i]; sum += EXPRESSION; }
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
