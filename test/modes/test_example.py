"""The curve fit in examples/, against SciPy's fit and a Hessian from differences."""

import re
import shutil

import numpy as np
from scipy.optimize import least_squares
from workplace import GADC, ROOT, Workplace

EXAMPLE = ROOT / "examples/curve_fit"
ENERGY, RATE, ERROR = np.loadtxt(EXAMPLE / "spectrum.txt", unpack=True)


def residuals(p):
    peak = p[0] * np.exp(-0.5 * ((ENERGY - p[1]) / p[2]) ** 2)
    return (peak + p[3] * np.exp(-p[4] * ENERGY) - RATE) / ERROR


def hessian(p):
    def cost(step):
        return 0.5 * np.sum(residuals(p + step) ** 2)

    def entry(a, b):
        return (cost(a + b) - cost(a - b) - cost(b - a) + cost(-a - b)) / (4 * a.sum() * b.sum())

    steps = np.diag(1e-4 * p)
    return np.array([[entry(a, b) for b in steps] for a in steps])


class Example(Workplace):
    def test_the_fit_and_its_errors(self):
        shutil.copytree(EXAMPLE, self.folder, dirs_exist_ok=True)
        self.call("make", f"GADC={GADC}", "CFLAGS=-O1 -Wall -Wextra -Werror")
        report = self.call("sh", "-c", "./fit < spectrum.txt").stdout
        values, errors = np.array(re.findall(r"(\S+) \+- (\S+)", report), dtype=float).T
        best = least_squares(residuals, [40, 3.2, 0.45, 120, 0.6], xtol=1e-14, ftol=1e-14).x
        self.assert_close(values, best, 2e-6)
        self.assert_close(errors, np.sqrt(np.diag(np.linalg.inv(hessian(best)))), 2e-6)
