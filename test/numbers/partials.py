"""The textbook derivatives of every operation, in numbers that neither overflow nor underflow."""

import functools
import itertools
import math

import mpmath as mp
from mpmath import cos, cosh, exp, log, psi, sin, sinh, sqrt

mp.mp.prec = 160
NAN = mp.nan


def sign(x):
    return mp.sign(x) if x else NAN


def flat(value):
    return lambda x: (value(x), 0, 0)


def cube_root(x):
    r = mp.sign(x) * mp.cbrt(abs(x))
    return r, 1 / (3 * r**2), -2 / (9 * r**5)


def error_function(value, factor):
    def triple(x):
        slope = factor * 2 / sqrt(mp.pi) * exp(-x * x)
        return value(max(-1e4, min(x, 1e4))), slope, -2 * x * slope

    return triple


def polygammas(x):
    if x > 0:
        return psi(0, x), psi(1, x)
    angle = mp.pi / mp.sinpi(x)
    return psi(0, 1 - x) - angle * mp.cospi(x), angle**2 - psi(1, 1 - x)


def log_gamma(x):
    return (mp.loggamma(x).real, *polygammas(x))


def gamma(x):
    first, second = polygammas(x)
    r = mp.gamma(x)
    return r, r * first, r * (first**2 + second)


def bessel(function, order):
    def triple(x):
        r, above = function(order, x), function(order + 1, x)
        return r, order * r / x - above, (order * (order - 1) / x**2 - 1) * r + above / x

    return triple


def logarithm(base):
    return lambda x: (log(x) / log(base), 1 / (x * log(base)), -1 / (x * x * log(base)))


def exponential(base):
    return lambda x: tuple(exp(x * log(base)) * log(base) ** order for order in range(3))


def power(x, y):
    r, size = x**y, log(x) if x > 0 else NAN
    return r, y * r / x, r * size, y * (y - 1) * r / x**2, r / x * (1 + y * size), r * size**2


def hypotenuse(x, y):
    r = mp.hypot(x, y)
    return r, x / r, y / r, y * y / r**3, -x * y / r**3, x * x / r**3


def angle(x, y):
    square = x * x + y * y
    mixed = (x - y) * (x + y) / square**2
    return (
        mp.atan2(x, y),
        y / square,
        -x / square,
        -2 * x * y / square**2,
        mixed,
        2 * x * y / square**2,
    )


def linear(value, by_x, by_y):
    return value, by_x, by_y, 0 * by_x, 0 * by_x, 0 * by_y


def wins(x, y):
    return (1 + sign(x - y)) / 2


def modulo(whole):
    def six(x, y):
        with mp.workprec(2400):
            count = whole(x / y)
            return linear(x - count * y, 1, -count if x - count * y else NAN)

    return six


def truncate(x):
    return mp.sign(x) * mp.floor(abs(x))


# The value, the slope and the curvature.
UNARY = {
    "-x": lambda x: (-x, -1, 0),
    "(long double)x * 3": lambda x: (3 * x, 3, 0),
    "1 / x": lambda x: (1 / x, -1 / x**2, 2 / x**3),
    "x * x": lambda x: (x * x, 2 * x, 2),
    "sqrt(x)": lambda x: (sqrt(x), 1 / (2 * sqrt(x)), -1 / (4 * x * sqrt(x))),
    "cbrt(x)": cube_root,
    "exp(x)": exponential(mp.e),
    "exp2(x)": exponential(2),
    "exp10(x)": exponential(10),
    "expm1(x)": lambda x: (mp.expm1(x), exp(x), exp(x)),
    "log(x)": logarithm(mp.e),
    "log2(x)": logarithm(2),
    "log10(x)": logarithm(10),
    "log1p(x)": lambda x: (mp.log1p(x), 1 / (1 + x), -1 / (1 + x) ** 2),
    "sin(x)": lambda x: (sin(x), cos(x), -sin(x)),
    "cos(x)": lambda x: (cos(x), -sin(x), -cos(x)),
    "tan(x)": lambda x: (mp.tan(x), 1 / cos(x) ** 2, 2 * sin(x) / cos(x) ** 3),
    "asin(x)": lambda x: (mp.asin(x), (1 - x * x) ** -0.5, x * (1 - x * x) ** -1.5),
    "acos(x)": lambda x: (mp.acos(x), -((1 - x * x) ** -0.5), -x * (1 - x * x) ** -1.5),
    "atan(x)": lambda x: (mp.atan(x), 1 / (1 + x * x), -2 * x / (1 + x * x) ** 2),
    "sinh(x)": lambda x: (sinh(x), cosh(x), sinh(x)),
    "cosh(x)": lambda x: (cosh(x), sinh(x), cosh(x)),
    "tanh(x)": lambda x: (mp.tanh(x), 1 / cosh(x) ** 2, -2 * sinh(x) / cosh(x) ** 3),
    "asinh(x)": lambda x: (mp.asinh(x), (1 + x * x) ** -0.5, -x * (1 + x * x) ** -1.5),
    "acosh(x)": lambda x: (mp.acosh(x), (x * x - 1) ** -0.5, -x * (x * x - 1) ** -1.5),
    "atanh(x)": lambda x: (mp.atanh(x), 1 / (1 - x * x), 2 * x / (1 - x * x) ** 2),
    "erf(x)": error_function(mp.erf, 1),
    "erfc(x)": error_function(mp.erfc, -1),
    "lgamma(x)": log_gamma,
    "tgamma(x)": gamma,
    "j0(x)": bessel(mp.besselj, 0),
    "j1(x)": bessel(mp.besselj, 1),
    "jn(3, x)": bessel(mp.besselj, 3),
    "y0(x)": bessel(mp.bessely, 0),
    "y1(x)": bessel(mp.bessely, 1),
    "yn(3, x)": bessel(mp.bessely, 3),
    "fabs(x)": lambda x: (abs(x), sign(x), 0 * sign(x)),
    "ldexp(x, 100)": lambda x: (x * 2**100, 2**100, 0),
    "nextafter(x, 0)": lambda x: (x, 1, 0),
    "floor(x) + ceil(x) - trunc(x) - round(x) + rint(x)": flat(lambda x: 1),
    "logb(x)": flat(lambda x: 1),
    "pow(x, 2)": lambda x: (x * x, 2 * x, 2),
    "pow(x, -3)": lambda x: (x**-3, -3 * x**-4, 12 * x**-5),
    "pow(x, 2.5)": lambda x: (x**2.5, 2.5 * x**1.5, 3.75 * x**0.5),
    "pow(x, 0.25)": lambda x: (x**0.25, x**-0.75 / 4, -3 * x**-1.75 / 16),
}
# The value, the slopes by x and y, and the curvatures by xx, xy and yy.
BINARY = {
    "x + y": lambda x, y: linear(x + y, 1, 1),
    "x - y": lambda x, y: linear(x - y, 1, -1),
    "x * y": lambda x, y: (x * y, y, x, 0, 1, 0),
    "x / y": lambda x, y: (x / y, 1 / y, -x / y**2, 0, -1 / y**2, 2 * x / y**3),
    "x > y ? x : y": lambda x, y: linear(max(x, y), wins(x, y), wins(y, x)),
    "fma(x, y, 1)": lambda x, y: (x * y + 1, y, x, 0, 1, 0),
    "fma(3, x, y)": lambda x, y: linear(3 * x + y, 3, 1),
    "pow(x, y)": power,
    "hypot(x, y)": hypotenuse,
    "atan2(x, y)": angle,
    "copysign(x, y)": lambda x, y: linear(abs(x) * mp.sign(y), sign(x) * sign(y), 0),
    "fmax(x, y)": lambda x, y: linear(max(x, y), wins(x, y), wins(y, x)),
    "fmin(x, y)": lambda x, y: linear(min(x, y), wins(y, x), wins(x, y)),
    "fdim(x, y)": lambda x, y: linear(max(x - y, 0), wins(x, y), -wins(x, y)),
    "fmod(x, y)": modulo(truncate),
    "remainder(x, y)": modulo(mp.nint),
}


def evaluate(expression, point):
    """Six numbers as for BINARY, each NaN if there is none; or None outside the domain."""
    try:
        if expression in BINARY:
            numbers = BINARY[expression](*point)
        else:
            value, slope, curve = UNARY[expression](point[0])
            numbers = (value, slope, 0, curve, 0, 0)
    except (ZeroDivisionError, ValueError):
        return [NAN] * 6
    return None if mp.im(numbers[0]) else [NAN if mp.im(each) else mp.re(each) for each in numbers]


def approaches(number):
    if math.isinf(number):
        return [math.copysign(1, number) * mp.ldexp(1, power) for power in (2400, 3601)]
    if number == 0:
        return [mp.ldexp(1, -2400), mp.ldexp(1, -3601), mp.ldexp(-1, -2400)]
    return [mp.mpf(number)]


def limit(numbers):
    first = numbers[0]
    if all(abs(each) < mp.ldexp(1, -1100) for each in numbers):
        return mp.mpf(0)
    if all(abs(each - first) <= abs(first) * 1e-30 for each in numbers):
        return first
    return mp.sign(first) * mp.inf if all(each * mp.sign(first) > 1e3 for each in numbers) else NAN


@functools.cache
def truth(expression, point):
    """As `evaluate`. At zero or an infinity each number is a limit, or NaN if it has none."""
    point = point[: 1 + (expression in BINARY)]
    nearby = list(itertools.product(*map(approaches, point)))
    samples = [sample for near in nearby if (sample := evaluate(expression, near))]
    if len(nearby) == 1:
        return samples[0] if samples else None
    return [limit(each) for each in zip(*samples, strict=True)] if len(samples) > 1 else None
