"""Generated functions of two or three inputs, loaded into this process."""

import ctypes
import re

from workplace import GADC, Workplace

MODES = ("gradient", "pullback", "tangent", "hvp", "jacobian", "hessian")
FUNCTIONS = (
    "sqrt cbrt hypot pow exp exp2 exp10 expm1 log log2 log10 log1p sin cos tan asin acos atan "
    "atan2 sinh cosh tanh asinh acosh atanh erf erfc lgamma tgamma fabs copysign fmax fmin fdim "
    "fma fmod remainder ldexp nextafter floor ceil trunc round rint logb j0 j1 y0 y1 jn yn cabs"
).split()
LIBM = ctypes.CDLL("libm.so.6")
LIBM.fetestexcept.argtypes = LIBM.feclearexcept.argtypes = [ctypes.c_int]
ALL_EXCEPTIONS = 0x3F


def in_floats(text):
    """The same C, with single precision wherever it says `real`."""
    text = re.sub(rf"\b({'|'.join(FUNCTIONS)})\(", r"\1f(", text)
    return re.sub(r"\b(\d+\.\d*(?:e-?\d+)?|\d+e-?\d+)\b", r"\1f", text).replace("real", "float")


def array(numbers, kind=ctypes.c_double):
    return (kind * len(numbers))(*numbers)


def exceptions_of(action):
    """What `action` returns, and the invalid operations and divisions by zero that it raises."""
    LIBM.feclearexcept(ALL_EXCEPTIONS)
    LIBM.log.argtypes, LIBM.log.restype = [ctypes.c_double], ctypes.c_double
    LIBM.log(0)
    LIBM.log(-1)
    watched = LIBM.fetestexcept(ALL_EXCEPTIONS)
    LIBM.feclearexcept(ALL_EXCEPTIONS)
    result = action()
    return result, LIBM.fetestexcept(watched)


class Loading(Workplace):
    def load(self, source, requests, flags="", compiler="gcc -O2 -march=native"):
        """Builds `source` with the derivatives that `requests` ask for."""
        stem = f"built{len(list(self.folder.glob('*.so')))}"
        self.write(f"{stem}.c", f"#define _GNU_SOURCE\n#include <math.h>\n{source}")
        self.call(GADC, f"{stem}.c", *requests.split(), *flags.split(), "-o", f"{stem}_grad.c")
        self.call("gcc", "-w", "-fPIC", "-c", f"{stem}.c")
        warnings = ("-Wall", "-Wextra", "-Werror")
        words = [*compiler.split(), *warnings, "-fPIC", "-shared", f"{stem}_grad.c", f"{stem}.o"]
        self.call(*words, "-lm", "-o", f"{stem}.so")
        return ctypes.CDLL(str(self.folder / f"{stem}.so"))
