"""A value that meets itself computed afresh is equal to it, in lanes and with fused products."""

import ctypes
import random

from library import Loading, array

EACH = "for (int i = 0; i < n; i++)"
PAIRS = f"{EACH} for (int j = 0; j < n; j++)"
ROWS, ROW = "for (int r = 0; r < n / 20; r++)", "for (int k = 0; k < 20; k++)"
# Each adds to `s`, and jumps or gives NaN if two equal values differ in their last bits.
PROGRAMS = {
    "least": f"""double m = 9; {EACH} m = fmin(m, exp(x[i]) * x[i] + 0.3);
        {EACH} s += pow(x[i] * exp(x[i]) + 0.3 - m, 2.5);""",
    "scaled_least": f"""double m = 9; {EACH} m = fmin(m, x[i]);
        {EACH} s += pow(x[i] * 0.37 - m * 0.37, 2.5);""",
    "pairs": f"{PAIRS} if (x[i] * 0.37 - x[j] * 0.37 > 0) s += x[i];",
    "cross": f"{PAIRS} if (x[i] * x[n - 1 - j] - x[j] * x[n - 1 - i] > 0) s += x[i];",
    "running_total": f"""double total = 0, so_far = 0; {EACH} total += x[i];
        {EACH} {{ so_far += x[i]; if (so_far >= total) s += x[i]; }}""",
    "correlation": f"""double whole = 0; {EACH} whole += x[i] * x[i];
        for (int lag = 0; lag < 2; lag++) {{
          double part = 0; {EACH} part += x[i] * x[(i + lag) % n];
          s += pow(1 - part / whole, 2.5);
        }}""",
    "summed_in_memory": f"""double m = 99, y[n];
        {ROWS} {{ y[r] = 0; {ROW} y[r] += x[20 * r + k] * x[k]; if (y[r] < m) m = y[r]; }}
        {ROWS} {{ double d = 0; {ROW} d += x[20 * r + k] * x[k]; s += d <= m ? d : 0; }}""",
    "shares": f"""double total = 0, one = 0; {EACH} total += x[i];
        {EACH} one += x[i] / total;
        s = one > 1 ? x[0] : 0;""",
    "detection_limit": f"{EACH} s += x[i] * sqrt(log10(x[i] < 0.5 ? 1e-7 : 1) + 7);",
    "unequal": f"""double total = 0, one = 0; {EACH} total += x[i];
        {EACH} one += x[i] / total;
        s = islessgreater(one, 1.0) * x[0];""",
}
SOURCE = "".join(
    f"double {name}(int n, const double x[n]) {{ double s = 0; {body} return s; }}\n"
    for name, body in PROGRAMS.items()
)


def call(library, name, x, *more):
    function = getattr(library, name)
    function.restype = ctypes.c_double
    return function(len(x), x, *more)


class Recomputed(Loading):
    def test_rounding_decides_nothing(self):
        requests = "".join(f" --fn {name}" for name in PROGRAMS)
        plain = self.load(SOURCE, requests, "-fdisable-analysis=all", "gcc -O0")
        fast = self.load(SOURCE, requests)
        draw = random.Random(1)
        for name in PROGRAMS:
            with self.subTest(name):
                for size in range(60, 90):
                    x = array([draw.random() for _ in range(size)])
                    expected, found = array([0] * size), array([0] * size)
                    call(plain, f"{name}_grad", x, expected)
                    value = call(fast, f"{name}_grad", x, found)
                    self.assertAlmostEqual(value, call(plain, name, x))
                    for got, wanted in zip(found, expected, strict=True):
                        self.assertAlmostEqual(got, wanted)
