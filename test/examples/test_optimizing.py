"""The examples of libgad, against answers found by other means."""

import numpy as np
from example import PROGRAMS, numbers
from scipy.optimize import brentq, curve_fit
from workplace import Workplace


class Examples(Workplace):
    def test_the_likelihood_fit_solves_the_score_equations(self) -> None:
        failures = np.array([310, 480, 620, 705, 890, 960, 1130, 1240, 1410.0])
        hours = np.append(failures, [1500] * 3)

        def score(shape: float) -> float:
            weighted = np.average(np.log(hours), weights=hours**shape)
            return 1 / shape + np.log(failures).mean() - weighted

        shape = brentq(score, 0.1, 10)
        scale = (np.sum(hours**shape) / len(failures)) ** (1 / shape)
        report = self.call(PROGRAMS / "likelihood").stdout
        self.assert_close(numbers(report, "shape"), [shape], 1e-6)
        self.assert_close(numbers(report, "scale"), [scale], 1e-6)

    def test_the_rates_and_their_errors_are_scipys(self) -> None:
        concentration = [1, 2, 5, 10, 20, 50, 100]
        rate = [0.41, 0.83, 1.52, 2.19, 2.91, 3.41, 3.74]
        best, covariance = curve_fit(lambda c, v, k: v * c / (k + c), concentration, rate)
        report = self.call(PROGRAMS / "rates").stdout
        for place, (name, unit) in enumerate([("fastest", 1e-9), ("half", 1e-6)]):
            expected = [best[place], covariance[place, place] ** 0.5]
            self.assert_close(numbers(report, name) / unit, expected, 1e-5)

    def test_the_principal_axes_are_the_leading_eigenvectors(self) -> None:
        times = np.arange(1, 9)
        vectors = np.linalg.eigh(np.minimum.outer(times, times))[1]
        report = self.call(PROGRAMS / "pca").stdout
        for place in (1, 2, 3):
            axis, expected = numbers(report, f"axis {place}"), vectors[:, -place]
            self.assert_close(axis * np.sign(axis @ expected), expected, 1e-6)

    def test_the_observer_outlines_every_evaluation_inside_a_step(self) -> None:
        report = self.call(PROGRAMS / "observer").stdout
        lines = report.splitlines()
        self.assertEqual(lines[:3], ["step", "  gradient", "  hessian"])
        for line, total in {
            "step": "steps",
            "  gradient": "gradients",
            "  hessian": "products",
        }.items():
            self.assertEqual(lines.count(line), numbers(report, total)[0], line)
