"""Smooth sums whose terms pass through a zero, an infinity or a tie, in every mode.

Each term is written as an inner and an outer part, so that the two can meet in one expression, in
memory, or across a call. Differences of the function in double precision are the reference. Set
GAD_EXHAUSTIVE to try every term in every form, precision and setting.
"""

import ctypes
import itertools
import math
import os
from dataclasses import dataclass

from library import MODES, Loading, array, exceptions_of, in_floats
from workplace import CLANG

INFINITY = math.inf
TIMES = (0, 0.5, 1, 0, 2, 1.5, 0.25)
ROWS = 37


@dataclass(frozen=True)
class Term:
    """`outer` of `v`, which is `inner`. Both see the inputs `a` and `b`, and the datum `t`."""

    inner: str
    outer: str
    at: tuple[float, float] = (0.75, 1.25)
    data: tuple[float, ...] = TIMES
    is_quiet: bool = True  # It raises no exception that the function does not.


ZEROS = [
    Term("a * t", "b * sqrt(v)"),
    Term("a * (b * t)", "sqrt(v)"),
    Term("(a * t) * (b * t)", "sqrt(v)"),
    Term("a * (1 - exp(-b * t))", "sqrt(v)"),
    Term("a * t * (a * t) + b * t * (b * t)", "sqrt(v)"),
    Term("t * a * a + t * b * b", "sqrt(v)"),
    Term("hypot(a * t, b * t)", "v + sin(v)"),
    Term("atan2(a * t, b * t)", "v"),
    Term("a * (b * t)", "cbrt(v)"),
    Term("t / a", "exp(-pow(v, 0.5 * b))"),
    Term("a * t", "pow(v, 0.3) + b"),
    Term("a * t", "b * pow(v, 1.5)"),
    Term("pow(t, b)", "a * v / (1 + v)"),
    Term("1 - 0.2 * a * t", "b * acos(v)"),
    Term("0.2 * a * t - 1", "b * asin(v)"),
    Term("1 + a * t", "b * acosh(v)"),
    Term("sqrt(a * t)", "cos(b * v)"),
    Term("fmax(a - 1.2 * t, 0)", "b * sqrt(v)"),
    Term("exp(-2000 * a * t)", "sqrt(v) + b * a", data=(0, 1)),
]
INFINITIES = [
    Term(
        "exp(-a * (t - b))", "1 / (1 + v)", data=(0, -2000, 1, 2000, -944.5, -116.5), is_quiet=False
    ),
    Term("exp(-a * (t - b))", "pow(1 + v, -b)", data=(0, -2000, 1, -944.5), is_quiet=False),
    Term("-a / t", "b * exp(v)", is_quiet=False),
    Term("-a / (b * t)", "exp(v)", is_quiet=False),
    Term("a / t", "b / (1 + v)", is_quiet=False),
    Term("pow(a / t, b)", "1 / (1 + v)", is_quiet=False),
    Term("b * log(a * t)", "1 / (1 + exp(-v))", is_quiet=False),
    Term("(t - a) / b", "erfc(v)", data=(0, INFINITY, 1, -INFINITY), is_quiet=False),
    Term(
        "(t - a) * b", "erf(v) + tanh(v) + atan(v)", data=(0, INFINITY, -INFINITY), is_quiet=False
    ),
    Term("a * t", "atan2(b, v)", data=(1, INFINITY, 2), is_quiet=False),
    Term("-a * t", "b * exp(v) + expm1(v)", data=(0, INFINITY, 1), is_quiet=False),
    Term("a * t", "b * fmin(v, 3 * b)", data=(1, INFINITY, 2), is_quiet=False),
    Term("a * t", "v < 3 ? b * v : b * b", data=(1, INFINITY, 2), is_quiet=False),
]
DISTANCE = "sqrt(3 * v * v + (1 + t) * (b - t) * (b - t))"
TIES = [
    Term("a + b * t", "fmax(v, 0) + log1p(exp(-fabs(v)))", at=(0, 0)),
    Term("sin(a) + b * t * exp(a)", "fmin(v, 0) - log1p(exp(-fabs(v)))", at=(0, 0)),
    Term("a - b * t", "exp(fmin(v, 0)) / (1 + exp(-fabs(v))) + v * v", at=(0, 0)),
    Term("a * t", "fmax(v, b * t) + log1p(exp(-fabs(v - b * t)))", at=(1, 1)),
    Term("a - b * t", "fmax(v, 0) * fmax(v, 0) + fdim(0, v) * fdim(0, v)", at=(1, 1)),
    Term("fabs(a - b * t)", "v + log1p(exp(-2 * v))", at=(1, 1)),
    Term("fabs(a - b * t)", "v < 1.3 ? 0.5 * v * v : 1.3 * v", at=(1, 1)),
    Term("fabs(a - b * t)", "pow(v, 2 + 0 * t)", at=(1, 1)),
    Term("hypot(a - t, b - t)", "v * v + cos(v)", at=(1, 1)),
    Term("sqrt((a - t) * (a - t) + (b - t) * (b - t))", "v * v", at=(1, 1)),
    Term("sqrt((a - t) * (a - t) + (b - t) * (b - t))", "0.5 * b * v * v", at=(1, 1)),
    Term("sqrt((a - t) * (a - t) + (b - t) * (b - t))", "exp(-pow(v / a, 2))", at=(1, 1)),
    Term("a - t", f"log(cosh({DISTANCE}))", at=(1, 1)),
    Term("fmax((a - t) * (a - t) + (b - t) * (b - t), 0)", "exp(-v)", at=(1, 1)),
    Term("a + b * t", "v >= 0 ? 1 / (1 + exp(-fabs(v))) : 1 - 1 / (1 + exp(-fabs(v)))", at=(0, 0)),
    Term("a + b * t", "(v > 0 ? v : 0) + log1p(exp(-fabs(-v)))", at=(0, 0)),
    Term("a * t", "(v < b * t ? b * t : v) + log1p(exp(-fabs(v - b * t)))", at=(1, 1)),
    Term("a + b * t", "copysign(tanh(fabs(v)), v)", at=(0, 0)),
]
GUARDS = [
    Term("a * t", "v > 0 ? b * v * log(v) : 0"),
    Term("a * (t - 0.6)", "v >= 0 ? b * sqrt(v) : pow(-v, b)"),
    Term("a * t", "t != 0 ? sin(v) / (b * v) : 1 / b"),
    Term("a * t", "v < 1 ? asin(v) + atanh(v) : acosh(v) * b"),
    Term("t", "isfinite(v) && v > 0.5 ? a * v - b * v * a : a", data=(1, math.nan, INFINITY, 0)),
    Term("t", "isgreater(v, 0.5) ? exp(-a * v) * b : fmax(v, a)", data=(1, math.nan, 0)),
    Term("t", "v < 100 ? (int)v * a * b : a", data=(1, 1e30, 2.5, INFINITY)),
    Term("a * b", "t > 5 ? log(-v) / (v - a * b) : v * t"),
    Term("a * t", "b < 0 ? v / (b - 1.25) + log(-b) : v * b"),
]
TERMS = [*ZEROS, *INFINITIES, *TIES, *GUARDS]

HEAD = "double NAME(int n, const double x[2], const double *data) {\nreal a = x[0], b = x[1];\n"
ROW = "for (int i = 0; i < n; i++) {\nreal t = data[i];\n(void)t;\n"
END = "sum += OUTER;\n}\nreturn sum;\n}\n"
FORMS = {
    "expression": f"{HEAD}double sum = 0;\n{ROW}real v = INNER;\n{END}",
    "memory": f"{HEAD}real kept[{ROWS}];\ndouble sum = 0;\n{ROW}kept[i] = INNER;\n}}\n"
    f"{ROW}real v = kept[i];\n{END}",
    "call": "__attribute__((noinline)) static real NAME_inner(real a, real b, real t) {\n"
    f"return INNER;\n}}\n{HEAD}double sum = 0;\n{ROW}real v = NAME_inner(a, b, t);\n{END}",
}
SETTINGS = [
    ("", "gcc -O2 -march=native"),
    ("-fdisable-analysis=all", "gcc -O1"),
    ("-fopenmp", f"{CLANG} -O2 -march=native -ftrapping-math -DGAD_LANES=2"),
]
MORE_SETTINGS = [
    *((f"-fdisable-analysis={name}", "gcc -O1") for name in ("tbr", "activity", "useful", "loop")),
    ("-fno-vectorize", "gcc -O3 -march=native"),
]


def source_of(name, term, form, is_float):
    text = FORMS[form].replace("INNER", term.inner).replace("OUTER", term.outer)
    text = in_floats(text) if is_float else text.replace("real", "double")
    return text.replace("NAME", name)


class Smooth(Loading):
    def call_on(self, library, name, term, x, *more):
        function = getattr(library, name)
        function.restype = ctypes.c_double
        data = array(list(itertools.islice(itertools.cycle(term.data), ROWS)))
        return function(ROWS, array(x), data, *more)

    def differences(self, library, name, term):
        step = 2**-13

        def at(*steps):
            x = [start + step * count for start, count in zip(term.at, steps, strict=True)]
            return self.call_on(library, name, term, x)

        mixed = (at(1, 1) - at(1, -1) - at(-1, 1) + at(-1, -1)) / 4
        curves = [at(1, 0) - 2 * at(0, 0) + at(-1, 0), at(0, 1) - 2 * at(0, 0) + at(0, -1)]
        slopes = [(at(1, 0) - at(-1, 0)) / (2 * step), (at(0, 1) - at(0, -1)) / (2 * step)]
        return slopes, [each / step**2 for each in (curves[0], mixed, mixed, curves[1])]

    def derivatives(self, library, name, term):
        """The slopes and the curvatures, by mode."""

        def run(mode, *more):
            self.call_on(library, f"{name}_{mode}", term, term.at, *more)

        slopes = {mode: array([0, 0]) for mode in ("grad", "pullback", "jacobian", "hvp")}
        run("grad", slopes["grad"])
        run("pullback", ctypes.c_double(1), slopes["pullback"])
        run("jacobian", slopes["jacobian"])
        curves = {"hessian": array([0] * 4), "hvp": []}
        run("hessian", curves["hessian"])
        slopes["tangent"] = []
        for direction in ((-1, 0), (0, 1)):
            slope, product, slopes["hvp"] = ctypes.c_double(), array([0, 0]), array([0, 0])
            run("tangent", array(direction), ctypes.byref(slope))
            run("hvp", array(direction), slopes["hvp"], product)
            slopes["tangent"].append(slope.value * sum(direction))
            curves["hvp"] += [each * sum(direction) for each in product]
        return slopes, curves

    def judge(self, library, name, term):
        expected = self.differences(library, f"{name}_plain", term)
        _, allowed = exceptions_of(lambda: self.call_on(library, name, term, term.at))
        found, raised = exceptions_of(lambda: self.derivatives(library, name, term))
        for by_mode, wanted, tolerance in zip(found, expected, (1e-5, 1e-4), strict=True):
            scale = max(1, *map(abs, wanted))
            for mode, got in by_mode.items():
                errors = [abs(a - b) for a, b in zip(got, wanted, strict=True)]
                is_right = all(error <= tolerance * scale for error in errors)
                self.assertTrue(is_right, f"{mode}: {list(got)}, not {wanted}")
        if term.is_quiet:
            self.assertEqual(raised & ~allowed, 0, "exceptions")

    def check(self, trials, flags, compiler):
        source = requests = ""
        for number, (term, form, is_float) in enumerate(trials):
            source += source_of(f"f{number}", term, form, is_float)
            source += source_of(f"f{number}_plain", term, "expression", False)
            requests += f" --fn f{number} --wrt x --mode={','.join(MODES)}"
        library = self.load(source, requests, flags, compiler)
        for number, (term, form, is_float) in enumerate(trials):
            with self.subTest(f"{term.inner}; {term.outer}", form=form, f=is_float, flags=flags):
                self.judge(library, f"f{number}", term)

    def test_terms(self):
        shapes = list(itertools.product(FORMS, (False, True)))
        if "GAD_EXHAUSTIVE" in os.environ:
            for setting, shape in itertools.product(SETTINGS + MORE_SETTINGS, shapes):
                self.check([(term, *shape) for term in TERMS], *setting)
            return
        # Each term takes the default setting, and one of the others, in forms that take turns.
        for turn, setting in enumerate(SETTINGS):
            chosen = list(enumerate(TERMS))[turn - 1 :: 2] if turn else enumerate(TERMS)
            trials = [(term, *shapes[(place + 3 * turn) % len(shapes)]) for place, term in chosen]
            self.check(trials, *setting)
