"""Every operation's partials, in every mode and both precisions, over the whole exponent range.

A derivative must be right wherever it, the value and the derivatives that lead to it are in range.
GAD_SEED and GAD_EXHAUSTIVE choose other and more points.
"""

import ctypes
import itertools
import math
import os
import random
import re
from dataclasses import dataclass
from pathlib import Path

import mpmath as mp
from library import Loading, array, in_floats
from partials import BINARY, UNARY, evaluate, truth

EXPRESSIONS = [*UNARY, *BINARY]
SPECIAL = (0.0, 1.0, -1.0, math.inf, -math.inf)
SAMPLES = 400 if "GAD_EXHAUSTIVE" in os.environ else 45
# Their derivatives pass through zeros that no formula meets exactly.
ILL_CONDITIONED = ("gamma", "j0", "j1", "jn", "y0", "y1", "yn", "pow(x, y)", "atan2")

SCALAR = "real NAME(real x, real y) { return EXPRESSION; }\n"
ROWS = """
void NAME(int n, const real *xs, const real *ys, real *r) {
  for (int i = 0; i < n; i++) {
    real x = xs[i], y = ys[i];
    r[i] = EXPRESSION;
  }
}
"""


@dataclass(frozen=True)
class Precision:
    kind: type
    digits: int
    exponent: int
    tolerance: float

    def rounded(self, number):
        return self.kind(number).value

    def holds(self, number):
        """Whether it is zero or normal, with a little to spare."""
        return number == 0 or 2.0 ** (6 - self.exponent) < abs(number) < 2.0 ** (self.exponent - 4)

    def any_size(self, draw):
        return self.rounded(
            math.ldexp(draw.uniform(-1, 1), draw.randint(-self.exponent + 8, self.exponent - 4))
        )

    def sample(self, draw):
        small = math.ldexp(draw.uniform(-1, 1), -draw.randrange(self.digits))
        kinds = [
            self.any_size(draw),
            self.any_size(draw),
            small,
            draw.choice((-1, 1)) + small,
            draw.uniform(-30, 30),
            draw.uniform(-1, 1) * self.exponent * 0.7,
            draw.randint(-4, 4) / 2,
        ]
        return self.rounded(draw.choice(kinds))


SINGLE = Precision(ctypes.c_float, 24, 128, 1e-4)
DOUBLE = Precision(ctypes.c_double, 53, 1024, 1e-12)


@dataclass(frozen=True)
class Point:
    at: tuple[float, float]
    seed: float
    step: float  # The length of a direction.
    truth: list
    slack: list


def slack_of(expression, precision, at, numbers):
    """The errors that rounding makes whatever the formula, beyond those in proportion."""
    rounding = mp.ldexp(16, -precision.digits)
    if "hypot" in expression:
        # The curvature along the longer side is a small difference, as it is for sqrt(x * x + 1).
        return [0, 0, 0, *[rounding / numbers[0]] * 3]
    if not any(word in expression for word in ILL_CONDITIONED):
        return [0] * 6
    moved = evaluate(expression, (at[0] * (1 + rounding), mp.mpf(at[1])))
    return [abs(a - b) for a, b in zip(moved, numbers, strict=True)]


def own_steps(expression, at, numbers, factor):
    """What a few rules form on the way, and so need in range: for slopes, and for curvatures."""
    x, y, r = mp.mpf(at[0]), mp.mpf(at[1] or 1), numbers[0]
    return {
        "x / y": ([factor / y, factor * r], [factor / y**2]),
        "pow(x, y)": ([factor * y], [r / x**2, factor / x, factor * r / x**2]),
        "pow(x, 0.25)": ([], [r / x**2]),
        "y0(x)": ([], [r / x**2]),
        "fmod(x, y)": ([numbers[2]], []),
        "remainder(x, y)": ([numbers[2]], []),
    }.get(expression, ([], []))


def points_for(expression, precision, draw):
    count = 1 + (expression in BINARY)
    places = [(*each, 1.0)[:2] for each in itertools.product((*SPECIAL, 2.5, -3.0), repeat=count)]
    samples = SAMPLES // 3 if expression[0] in "jy" else SAMPLES * count  # Bessel's are slow.
    places += [(precision.sample(draw), precision.sample(draw)) for _ in range(samples)]
    for at in places:
        numbers = truth(expression, at)
        if not numbers or not (precision.holds(numbers[0]) or mp.isinf(numbers[0])):
            continue
        if not all(0 < abs(each) < math.inf for each in at[:count]):
            yield Point(at, 1.0, 1.0, numbers, [0] * 6)
            continue
        slack = slack_of(expression, precision, at, numbers)
        for seed, step in (
            (1.0, 1.0),
            (precision.any_size(draw), 1.0),
            (1.0, precision.any_size(draw)),
        ):
            first, second = own_steps(expression, at, numbers, seed * step)
            known = numbers if all(map(precision.holds, second)) else [*numbers[:3], *[mp.nan] * 3]
            if all(map(precision.holds, first)):
                yield Point(at, seed, step, known, slack)


def scalar_results(library, name, precision, points):
    """Yields a point, a mode, the place of a derivative among the six, its factor and its value."""
    kind = precision.kind
    for point in (point for point in points if point.seed == point.step == 1):
        at = [kind(each) for each in point.at]
        slopes, row, matrix = [kind(), kind()], array([0, 0]), array([0] * 4)
        getattr(library, f"{name}_grad")(*at, *map(ctypes.byref, slopes))
        getattr(library, f"{name}_jacobian")(*at, row)
        getattr(library, f"{name}_hessian")(*at, matrix)
        for axis in range(2):
            yield point, "gradient", 1 + axis, 1, slopes[axis].value
            yield point, "jacobian", 1 + axis, 1, row[axis]
        for place, entry in zip((3, 4, 4, 5), matrix, strict=True):
            yield point, "hessian", place, 1, entry


def row_results(library, name, precision, points):
    """The same, with the points side by side in lanes."""

    def column(numbers=None):
        return array(numbers or [0] * len(points), precision.kind)

    def run(mode, *more):
        inputs = [column([point.at[axis] for point in points]) for axis in range(2)]
        getattr(library, f"{name}_{mode}")(len(points), *inputs, column(), *more)

    seeds, steps = [point.seed for point in points], [point.step for point in points]
    adjoints = [column(), column()]
    run("pullback", *adjoints, column(seeds))
    for axis in range(2):
        direction = [column(steps if axis == each else None) for each in range(2)]
        slopes, products = column(), [column(), column()]
        run("tangent", *direction, slopes)
        run("hvp", *direction, column(), column(), column(), column(seeds), *products, column())
        for row, point in enumerate(points):
            yield point, "pullback", 1 + axis, point.seed, adjoints[axis][row]
            # A direction's zero is not promised to silence an input that is infinite.
            if not mp.isinf(point.truth[2 - axis]):
                yield point, "tangent", 1 + axis, point.step, slopes[row]
            for other in range(2):
                firsts = (point.truth[1 + other] * point.seed, point.truth[1 + axis] * point.step)
                if all(map(precision.holds, firsts)):
                    factor = point.seed * point.step
                    yield point, "hvp", 3 + axis + other, factor, products[other][row]


def error_of(precision, point, mode, place, factor, got):
    """A description of what is wrong, or None."""
    wanted = point.truth[place] * factor
    allowed = precision.tolerance * abs(float(wanted)) + 2.0 ** (6 - precision.exponent)
    if abs(got - float(wanted)) <= allowed:
        return None
    same_order = point.truth[1:3] if place < 3 else point.truth[3:]
    largest = 2.0 ** (precision.exponent - 4)
    if not abs(wanted) < largest or any(
        largest < abs(each * factor) < mp.inf for each in same_order
    ):
        return None
    if abs(got - wanted) <= allowed + abs(factor * point.slack[place]):
        return None
    where = f"at {point.at} by {point.seed:g} along {point.step:g}"
    return f"{mode} {place} {where}: {got}, not {mp.nstr(wanted, 15)}"


class Partials(Loading):
    def test_every_function_is_listed(self):
        table = (Path(__file__).resolve().parents[2] / "ir" / "opcodes.def").read_text()
        names = set(re.findall(r'^OPCODE\(\w+, "(\w+)", \d, (?:VECTOR_)?MATH', table, re.M))
        # The second derivative of lgamma is that of polygamma.
        self.assertEqual(names - set(re.findall(r"\w+", " ".join(EXPRESSIONS))), {"polygamma"})

    def test_the_textbook_agrees_with_differences(self):
        orders = ((1, 0), (0, 1), (2, 0), (1, 1), (0, 2))
        for expression in EXPRESSIONS:
            at = (mp.mpf(1.3 if "acosh" in expression else 0.7), mp.mpf(0.3))
            for order, stated in zip(orders, evaluate(expression, at)[1:], strict=True):
                found = mp.diff(lambda *x, e=expression: evaluate(e, x)[0], at, order, h=1e-15)
                self.assertLess(abs(found - stated), 1e-12 * max(1, abs(stated)), expression)

    def build(self, precision, text, requests, flags):
        source = "".join(
            text.replace("NAME", f"f{number}").replace("EXPRESSION", expression)
            for number, expression in enumerate(EXPRESSIONS)
        )
        source = in_floats(source) if precision is SINGLE else source.replace("real", "double")
        names = "".join(f" --fn f{number}" for number in range(len(EXPRESSIONS)))
        return self.load(source, f"{names} {requests}", flags, "gcc -O0 -march=native")

    def check(self, precision):
        scalars = self.build(
            precision, SCALAR, "--mode=gradient,jacobian,hessian", "-fdisable-analysis=all"
        )
        rows = self.build(precision, ROWS, "--wrt xs,ys --mode=pullback,tangent,hvp", "")
        for number, expression in enumerate(EXPRESSIONS):
            draw = random.Random(f"{os.environ.get('GAD_SEED', 1)} {expression}")
            points = list(points_for(expression, precision, draw))
            results = [
                *row_results(rows, f"f{number}", precision, points),
                *scalar_results(scalars, f"f{number}", precision, points),
            ]
            errors = [error for result in results if (error := error_of(precision, *result))]
            with self.subTest(expression):
                self.assertGreater(len(points), SAMPLES // 6)
                shown = draw.sample(errors, min(8, len(errors)))
                self.assertEqual(len(errors), 0, "\n" + "\n".join(shown))

    def test_double(self):
        self.check(DOUBLE)

    def test_float(self):
        self.check(SINGLE)
